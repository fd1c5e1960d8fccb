"""Settings of the whole installation. Each is a Scrapy setting and an environment variable."""

import logging
import os
import re
import sys
import zipfile
from collections.abc import Mapping
from configparser import ConfigParser
from configparser import Error as IniError
from datetime import tzinfo
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import unquote
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from hotspider.config.values import Duration, KeptTime
from hotspider.errors import UsageError

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
OUR_SETTINGS = "hotspider.settings"
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_DATABASE_IN_URI = re.compile(r"[\w+]+://[^/?]*/([^/?@.]+)(?:\?|$)")
_MONGODB_OWN = ("admin", "config", "local", "$external")

SETUP_PY = '''\
"""`scrapyd-deploy` runs this to build an egg with your sources, your code and hotspider."""

from setuptools import setup

from hotspider.deploy import fill_egg

fill_egg(setup(name="myproject", version="1.0", packages=[]))
'''


def project_folder() -> Path | None:
    """The nearest folder that holds scrapy.cfg, from the working folder upwards."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "scrapy.cfg").is_file()), None)


def read_scrapy_cfg(folder: Path | None) -> ConfigParser:
    config = ConfigParser(interpolation=None)
    try:
        config.read([folder / "scrapy.cfg"] if folder else [], encoding="utf-8-sig")
    except (IniError, UnicodeError) as error:
        raise UsageError(f"scrapy.cfg cannot be read: {error}") from None
    return config


def make_project_importable() -> None:
    """Modules beside scrapy.cfg can then be imported, as they can under `scrapy`."""
    if (project := project_folder()) and str(project) not in sys.path:
        sys.path.append(str(project))


def settings_module() -> str:
    """Import the settings module that SCRAPY_SETTINGS_MODULE or else scrapy.cfg names, and give its name."""
    make_project_importable()
    chosen, project = os.environ.get("SCRAPY_SETTINGS_MODULE"), os.environ.get("SCRAPY_PROJECT", "default")
    name = chosen or read_scrapy_cfg(project_folder()).get("settings", project, fallback=OUR_SETTINGS)
    try:
        settings = vars(import_module(name))
    except Exception as error:  # importing runs the user's code
        raise UsageError(f"Cannot import the settings module `{name}`: {error}") from None
    if chosen or "hotspider." in f"{settings.get('ADDONS')} {settings.get('SPIDER_LOADER_CLASS')}":
        return name
    _warn_of_other_project(name)
    return OUR_SETTINGS


@cache
def _warn_of_other_project(name: str) -> None:
    logging.getLogger(__name__).warning(
        "Ignoring the settings in `%s`. To use them, start it with `from %s import *`.", name, OUR_SETTINGS
    )


def _project_config_dir() -> Path | None:
    project = None if sources_in_egg() else project_folder()
    return project / "spiders_config" if project and (project / "spiders_config").is_dir() else None


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, use_attribute_docstrings=True)

    config_dir: Folder | None = Field(alias="HOTSPIDER_CONFIG_DIR", default_factory=_project_config_dir)
    """The folder of source files. Default: `spiders_config/` beside scrapy.cfg or in the data folder."""
    data_dir: Folder = Field(
        alias="HOTSPIDER_DATA_DIR", default_factory=lambda: platformdirs.user_data_path("hotspider")
    )
    """The private mongod's data, results that wait, and failed responses. Default: your data folder."""
    mongo_uri: str | None = Field(None, alias="MONGO_URI", repr=False)
    """A MongoDB connection string. Default: the private mongod."""
    mongo_database: str = Field("hotspider", alias="MONGO_DATABASE")
    """The database's name. If it is not set, a database that `MONGO_URI` names comes before the default."""
    timezone: ZoneInfo | None = Field(None, alias="HOTSPIDER_TIMEZONE")
    """The zone for display, digests, and times that come without one. Default: the machine's."""
    contact: str | None = Field(None, alias="HOTSPIDER_CONTACT", pattern=r"^[ -~]+$")
    """A URL or e-mail address, added to the User-Agent so that sites can reach you."""
    chromium: Path | None = Field(None, alias="HOTSPIDER_CHROMIUM")
    """The browser's program. Default: Chromium or Chrome on PATH, else Playwright's own."""
    mongod: Path | None = Field(None, alias="HOTSPIDER_MONGOD")
    """The program that the private mongod runs. Default: one installed from conda-forge on first use."""
    conda_mirror: str | None = Field(
        None, alias="HOTSPIDER_CONDA_MIRROR", pattern="^(https?|file)://", repr=False
    )
    """The URL of a mirror of the conda-forge channel, from which to install MongoDB."""
    mongod_idle: Duration = Field(300, alias="HOTSPIDER_MONGOD_IDLE", ge=2)
    """The private mongod stops after this long unused: seconds, or such as `10m`."""
    lease: Duration = Field(15, alias="HOTSPIDER_LEASE", ge=2)
    """The seconds for which a dead worker keeps its hosts and lists before another takes them over."""
    retention: KeptTime | None = Field(None, alias="HOTSPIDER_RETENTION", gt=0)
    """Delete history older than this, with its unit, such as `90d`. Default: keep everything."""
    model: str = Field(DEFAULT_MODEL, alias="HOTSPIDER_MODEL")
    """The model that joins Chinese and English stories: a name on Hugging Face, a folder, or `off`."""
    llm_url: str | None = Field(None, alias="HOTSPIDER_LLM_URL", pattern=r"^https?://[^\s/]+\S*$", repr=False)
    """An OpenAI-compatible API, such as `http://127.0.0.1:11434/v1`. Default: no language model is used."""
    llm_model: str | None = Field(None, alias="HOTSPIDER_LLM_MODEL")
    """The name of the language model there."""
    llm_key: str | None = Field(None, alias="HOTSPIDER_LLM_KEY", pattern=r"^[!-~]+$", repr=False)
    """Its key, if it has one."""
    llm_budget: int = Field(500_000, alias="HOTSPIDER_LLM_BUDGET", ge=0)
    """The tokens that the language model may use in a day, by all workers together."""
    token: str | None = Field(None, alias="HOTSPIDER_TOKEN", repr=False)
    """The secret that `hotspider serve` asks of its clients. It lets them read, and change nothing."""
    edit_token: str | None = Field(None, alias="HOTSPIDER_EDIT_TOKEN", repr=False)
    """The secret that `hotspider serve --edit` asks of those who change sources and watches."""

    @classmethod
    def setting_names(cls) -> list[str]:
        return [str(field.alias) for field in cls.model_fields.values()]

    @classmethod
    def from_settings(cls, settings: Mapping[Any, Any]) -> Self:
        """Read Scrapy settings, to which the add-on has already applied the environment."""
        given = {name: settings[name] for name in cls.setting_names() if settings.get(name) not in (None, "")}
        try:
            options = cls.model_validate(given)
        except ValidationError as error:
            problems = (f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors())
            raise UsageError("\n".join(problems)) from None
        if not options.config_dir and options.own_config_dir.is_dir() and not sources_in_egg():
            return options.model_copy(update={"config_dir": options.own_config_dir})
        return options

    @classmethod
    def from_environment(cls) -> Self:
        """The environment over the settings module, without the cost of importing Scrapy."""
        return cls.from_settings({**vars(import_module(settings_module())), **os.environ})

    def as_settings(self) -> dict[str, Any]:
        unset = {"mongo_database"} - self.model_fields_set
        return self.model_dump(by_alias=True, exclude_none=True, exclude=unset)

    @property
    def named_database(self) -> str:
        """MONGO_DATABASE if it is set, else the database in MONGO_URI, else `hotspider`."""
        found = _DATABASE_IN_URI.match(self.mongo_uri or "")
        if not found or "mongo_database" in self.model_fields_set or unquote(found[1]) in _MONGODB_OWN:
            return self.mongo_database
        return unquote(found[1])

    def output_path(self, path: Path) -> Path:
        """A relative path starts at the working folder, or under Scrapyd at the data folder."""
        is_scrapyd_job = "SCRAPYD_JOB" in os.environ or "SCRAPY_JOB" in os.environ
        return (self.data_dir if is_scrapyd_job else Path.cwd()) / path.expanduser()

    @property
    def own_config_dir(self) -> Path:
        """Where `serve --edit` keeps the files of someone who has no project folder."""
        return self.data_dir / "spiders_config"

    @property
    def zone(self) -> tzinfo:
        import tzlocal

        return self.timezone or tzlocal.get_localzone()


def users_zone() -> tzinfo:
    """`Options.zone` as the environment and the settings module give it. It is asked for at every page."""
    return _zone_under(os.environ.get("HOTSPIDER_TIMEZONE"))


@cache
def _zone_under(variable: str | None) -> tzinfo:
    return Options.from_environment().zone


def sources_in_egg(*, required: bool = False) -> zipfile.Path | None:
    """None outside Scrapyd. With `required`, an egg that has no sources is an error."""
    paths = sys.path if "SCRAPY_PROJECT" in os.environ else ()
    for egg in (zipfile.Path(path) for path in paths if path.endswith(".egg") and zipfile.is_zipfile(path)):
        if (points := egg / "EGG-INFO/entry_points.txt").exists() and "[scrapy]" in points.read_text("utf-8"):
            for folder in (egg / "spiders_config", egg / "hotspider/bundled"):
                if folder.exists():
                    return folder
            if required:
                advice = "Save this as setup.py beside scrapy.cfg, and deploy again"
                raise UsageError(f"The egg holds none of your sources. {advice}:\n\n{SETUP_PY}")
    return None

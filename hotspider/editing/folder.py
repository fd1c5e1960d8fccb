"""Opens, checks, saves and deletes the files of the config folder."""

import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from itertools import chain, count
from pathlib import Path

from hotspider.config.catalogue import Catalogue, load_catalogue
from hotspider.config.files import Described, check_name, default_name, is_shipped, shipped_files
from hotspider.config.options import Options
from hotspider.config.values import Mistake
from hotspider.config.writing import keys_of, plain_lines, value_at
from hotspider.config.yaml_text import YamlError, decode_file, load_yaml
from hotspider.editing.refusals import Conflict, EditRefused, Missing, Outdated
from hotspider.editing.secrets import hidden
from hotspider.errors import HotspiderError
from hotspider.files import atomic_write

_MAX_NAME_BYTES = 200  # file systems allow 255


@dataclass(frozen=True)
class ConfigFile:
    """A file as it was when it was opened. It may be yet to be written."""

    name: str
    path: Path
    data: bytes | None = None
    """None until it is written."""

    @property
    def is_new(self) -> bool:
        return self.data is None and self.name not in shipped_files()

    @property
    def text(self) -> str:
        """With its secrets. Until a bundled source is edited, this is the line that would inherit it."""
        if self.data is None:
            return "" if self.is_new else _inheriting(self.name)
        try:
            return plain_lines(decode_file(self.data))
        except YamlError as error:
            raise Conflict("The file cannot be read: {reason}", reason=error) from None

    @property
    def shown(self) -> str:
        if (text := hidden(self.text)) is None:
            raise Conflict(
                "This file is too broken to hide its secrets. Mend it on the server, or delete it."
            )
        return text

    @property
    def version(self) -> str:
        """Of what is shown: a hash of the whole file would let someone test guesses at a password."""
        with suppress(Conflict):
            return "" if self.is_new else blake2b(self.shown.encode(), digest_size=8).hexdigest()
        return "unreadable"

    def check_version(self, version: str | None) -> None:
        """An empty version expects that there is no file. None expects nothing."""
        if version == "" and not self.is_new:
            raise Outdated("The name `{name}` is taken. Choose another.", name=self.name)
        if version not in (None, self.version):
            raise _changed_meanwhile()


@dataclass(frozen=True)
class DeletedFile:
    name: str
    path: Path
    title: str
    is_watch: bool
    sources: list[str]
    """Its own name, and those of the lists under its `boards`."""

    def remove(self) -> None:
        try:
            self.path.unlink()
        except OSError as error:
            raise HotspiderError(f"Cannot delete {self.path}: {error.strerror}.") from None


class ConfigFolder:
    def __init__(self, path: Path, catalogue: Catalogue) -> None:
        self._path, self._catalogue = path, catalogue
        self._files = {one.name: one.file for one in catalogue.problems} | catalogue.files

    def open(self, name: str) -> ConfigFile:
        """The file that has this name, or else the one that would be written for it."""
        found = Path(str(self._files[name])) if name in self._files else None
        if (whole := self.whole_of(name)) != name:
            raise Conflict("`{name}` is one of the lists of `{whole}`. Edit that.", name=name, whole=whole)
        if found and not is_shipped(found):
            try:
                return ConfigFile(name, found, found.read_bytes())
            except OSError as error:
                raise Conflict("The file cannot be read: {reason}", reason=error.strerror) from None
        with suppress(ValueError):
            check_name(name)
            if len(name.encode()) <= _MAX_NAME_BYTES:
                return ConfigFile(name, self._path / f"{name}.yaml")
        raise EditRefused("`{name}` cannot be a name. Use letters, digits and `_`.", name=name[:100])

    def existing(self, name: str) -> ConfigFile:
        if (file := self.open(name)).is_new:
            raise Missing("There is no source or watch `{name}`.", name=name)
        return file

    def whole_of(self, name: str) -> str:
        """The name of the file's own source, if `name` is that of a list under its `boards`."""
        files = self._catalogue.files
        return next((one for one, file in files.items() if name in files and file == files[name]), name)

    def name_for(self, text: str) -> str:
        """A name for a new file: the one that it gives itself, or a free one made from what it is about."""
        keys = {}
        with suppress(YamlError):
            keys = load_yaml(text)[0]
        if isinstance(keys.get("name"), str):
            return str(keys["name"])
        address = re.search(r"//(?:www\.)?([^/:'@]+)[/:']", f"{keys.get('url') or keys.get('start_urls')}/")
        about = keys.get("title") or value_at(keys, ("match", "any")) or (address[1] if address else "")
        stem = "_".join(re.findall(r"\w+", str(about).lower()))[:40].strip("_") or "unnamed"
        deleted = self.deleted()  # a new source would inherit what they have stored
        for name in chain([stem], (f"{stem}_{number}" for number in count(2))):
            with suppress(EditRefused):
                if (file := self.open(name)).is_new and not (os.path.lexists(file.path) or name in deleted):
                    break
        return name

    def check_names_are_free(self, file: ConfigFile, names: list[str]) -> None:
        if file.is_new and file.name in self.deleted():
            raise Conflict(
                "`{name}` is in Deleted, with what it stored. Choose another name, or delete it for good.",
                name=file.name,
            )
        for name in names:
            if name in self._catalogue.files and self.whole_of(name) != file.name:
                raise Conflict("The name `{name}` is taken. Choose another.", name=name)

    def write(self, file: ConfigFile, text: str, *, is_private: bool) -> None:
        """Readers see the old file or the new one, and never a part."""
        path = file.path.resolve()
        text = text.replace("\n", "\r\n") if b"\r" in (file.data or b"") else text
        try:
            with atomic_write(path, private=is_private and file.data is None) as stream:
                stream.write(text.encode())
                if (path.read_bytes() if path.exists() else None) != file.data:
                    raise _changed_meanwhile()
        except OSError as error:
            raise HotspiderError(f"Cannot write {path}: {error.strerror}.") from None

    def delete(self, file: ConfigFile) -> None:
        """It stays in its folder under a hidden name, for `restore`."""
        if file.data is None:
            raise Conflict("A bundled source cannot be deleted. Turn it off instead.")
        _rename(file.path, file.path.with_name(f".{file.name}.deleted"))

    def deleted(self) -> dict[str, DeletedFile]:
        """By name, the latest last."""
        found = {}
        for path in sorted(self._path.rglob(".*.deleted"), key=lambda path: path.lstat().st_ctime):
            name, keys = path.stem[1:], {}
            with suppress(OSError, YamlError, Mistake):
                keys = keys_of(decode_file(path.read_bytes()))
            labels = keys["boards"] if isinstance(keys.get("boards"), dict) else ()
            sources, title = [name, *(f"{name}.{label}" for label in labels)], str(keys.get("title") or name)
            found[name] = DeletedFile(name, path, title, keys.get("kind") == "watch", sources)
        return found

    def deleted_file(self, name: str) -> DeletedFile:
        if not (found := self.deleted().get(name)):
            raise Missing("There is no source or watch `{name}`.", name=name)
        return found

    def restore(self, name: str) -> None:
        latest = self.deleted_file(name).path
        path = latest.with_name(f"{name}.yaml")
        if os.path.lexists(path) or (name in self._files and self.open(name).data is not None):
            raise Conflict("The name `{name}` is taken. Choose another.", name=name)
        _rename(latest, path)


def with_config_folder(options: Options) -> Options:
    """Someone with no project gets a folder in the data folder, which starts as the bundled sources."""
    if options.config_dir:
        return options
    try:
        options.data_dir.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=options.data_dir))
        for file in shipped_files().values():
            (folder / file.name).write_text(_inheriting(default_name(file)), "utf-8")
        folder.rename(options.own_config_dir)
    except OSError as error:
        raise HotspiderError(f"Cannot write {options.own_config_dir}: {error.strerror}.") from None
    return options.model_copy(update={"config_dir": options.own_config_dir})


def bundled_but_absent(catalogue: Catalogue) -> list[Described]:
    """The bundled lists that could be turned on, but that the folder has no file for."""
    absent = (
        name for name in shipped_files() if name not in catalogue.files and not catalogue.problems_of(name)
    )
    lists = (_bundled().lists.get(name) for name in absent)
    return [source for source in lists if source and not source.queries_only]


@cache
def _bundled() -> Catalogue:
    return load_catalogue(None)


def _inheriting(name: str) -> str:
    return f"extends: {name}\n"


def _changed_meanwhile() -> Outdated:
    return Outdated("The file has changed since you opened it, so nothing was saved. Open it again.")


def _rename(path: Path, new: Path) -> None:
    try:
        path.replace(new)
    except OSError as error:
        raise HotspiderError(f"Cannot move {path}: {error.strerror}.") from None

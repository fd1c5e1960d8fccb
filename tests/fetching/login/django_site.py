"""A real Django project, whose members see another ranking than its visitors. It prints its address."""

import sys
from wsgiref.simple_server import make_server

import django
from django.conf import settings

APPS = ("admin", "auth", "contenttypes", "sessions", "messages")
PAGE = """{% if user.is_authenticated %}
<form method=post action=/admin/logout/>{% csrf_token %}<button>Leave</button>
</form><li>Members only</li>{% else %}<a href=/admin/login/>Enter</a><li>For everyone</li>{% endif %}"""

address, database, user, password = sys.argv[1:]
settings.configure(
    SECRET_KEY="only for a test",
    ALLOWED_HOSTS=[address],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
    INSTALLED_APPS=[f"django.contrib.{name}" for name in (*APPS, "staticfiles")],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    LOGIN_REDIRECT_URL="/hot",
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": ["django.contrib.auth.context_processors.auth"]},
        }
    ],
)
urlpatterns = []


def main():
    django.setup()
    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse
    from django.template import engines
    from django.urls import path

    def hot(request):
        return HttpResponse(engines["django"].from_string(PAGE).render(request=request))

    urlpatterns.extend([path("admin/", admin.site.urls), path("hot", hot)])
    call_command("migrate", verbosity=0)
    User.objects.create_superuser(user, password=password)
    server = make_server(address, 0, StaticFilesHandler(get_wsgi_application()))
    print(f"http://{address}:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()

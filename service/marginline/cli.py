"""The `marginline` command."""

import argparse
import http.client
import json
import sys
from collections.abc import Sequence
from contextlib import closing
from itertools import chain

from pydantic import ValidationError

from marginline.errors import CannotStart
from marginline.settings import Settings


def main(argv: Sequence[str] | None = None) -> None:
    arguments = vars(_parser().parse_args(argv))
    try:
        match arguments.pop("command"):
            case "serve":
                _serve(Settings(**arguments))
            case "health":
                _check_health(Settings(**arguments))
            case "compile":
                _compile()
            case "openapi":
                _print_openapi()
    except ValidationError as invalid:
        for error in invalid.errors():
            setting = "".join(f"MARGINLINE_{name}: ".upper() for name in error["loc"][:1])
            print(f"marginline: {setting}{error['msg']}", file=sys.stderr)
        sys.exit(2)
    except CannotStart as error:
        sys.exit(f"marginline: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="marginline")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("openapi", help="print the OpenAPI description")
    commands.add_parser("compile", help="compile the solvers now, so that no first fit waits")
    health = commands.add_parser("health", help="fail unless the server on this machine is ready")
    health.add_argument("--port", type=int, default=argparse.SUPPRESS, help="default 8000")
    serve = commands.add_parser(
        "serve",
        help="run the service",
        epilog="Every setting is also a MARGINLINE_* variable.",
        argument_default=argparse.SUPPRESS,
    )
    serve.add_argument("--host", help="default 127.0.0.1; beyond loopback there is always a key")
    serve.add_argument("--port", type=int, help="default 8000")
    storage = serve.add_mutually_exclusive_group()
    storage.add_argument("--data-dir", metavar="DIR", help="default: your user data folder")
    storage.add_argument("--in-memory", action="store_true", help="store nothing on disk")
    serve.add_argument("--workers", type=int, metavar="N", help="training processes")
    return parser


def _serve(settings: Settings) -> None:
    from marginline.api.server import serve

    serve(settings)


def _check_health(settings: Settings) -> None:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    try:
        # Unlike urllib, this takes no proxy from the environment.
        with closing(http.client.HTTPConnection(host, settings.port, timeout=10)) as connection:
            connection.request("GET", "/health/ready")
            response = connection.getresponse()
            print(response.read().decode())
    except (OSError, http.client.HTTPException) as error:
        sys.exit(f"marginline: No answer from {host}, port {settings.port}: {error}")
    sys.exit(response.status != http.HTTPStatus.OK)


def _compile() -> None:
    from marginline.worker.environment import numba_cache, use_numba_cache

    use_numba_cache()
    from marginline.api.work import preview
    from marginline.worker import warming

    for _ in chain(warming.warm(), preview.warm()):
        pass
    print(f"The compiled solvers are in {numba_cache()}")


def _print_openapi() -> None:
    from marginline.api.app import create_app

    defaults = Settings.model_construct()  # whatever the environment says
    print(json.dumps(create_app(defaults).openapi(), indent=2))


if __name__ == "__main__":
    main()

"""Makes Python import from the scratch checkout what it would import from a real one.

An editable install names the checkout that it was made in, so without this the tests would run other code.
"""

import importlib.machinery
import importlib.util
import json
import os
import site
import sys
import typing

# These are filled in as this file is copied.
_SETTINGS = json.loads("{}")
_MOVES = _SETTINGS["moves"]  # pairs of an old and a new folder, the longest old one first
_TOOLS = _SETTINGS["tools"]  # lies in a folder beside the scratch checkout
_OURS = os.path.dirname(os.path.dirname(_TOOLS)) + os.sep  # holds both

# What pip would install into a real environment goes into one on top of it.
_OVERLAY = os.path.join(_TOOLS, "pip" + sys.prefix.replace(os.sep, "-")[-100:])
_OVERLAY_SITE = os.path.join(_OVERLAY, "lib", "python%d.%d" % sys.version_info[:2], "site-packages")


def _relocate(path: str) -> str:
    real = os.path.realpath(path)
    for old, new in _MOVES:
        if real == old or real.startswith(old + os.sep):
            return path if old == new else str(new + real[len(old):])
    return path


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def _points_into_checkout(folder: str) -> bool:
    import glob

    for name in glob.glob(glob.escape(folder) + "/*.dist-info/direct_url.json") + glob.glob(glob.escape(folder) + "/*.pth"):
        with open(name, encoding="utf-8", errors="replace") as file:
            text = file.read().replace("%20", " ")
        if any(old in text for old, new in _MOVES if old != new):
            return True
    return False


def _spare_real_environment() -> None:
    """Runs pip again in the overlay, if it is about to change the person's own environment."""
    words = {word.partition("=")[0] for word in sys.argv[1:]}
    if not words & {"install", "uninstall"} or words & {"--user", "--target", "-t", "--prefix", "--root", "--python"}:
        return
    folders = site.getsitepackages()
    # A virtual environment with nothing from a checkout is one that a tool has made for itself.
    is_tools = sys.prefix != sys.base_prefix and not any(map(_points_into_checkout, folders))
    if is_tools or os.name != "posix" or os.path.realpath(sys.prefix).startswith(_OURS):
        return
    program, python = os.path.realpath(sys.executable), os.path.join(_OVERLAY, "bin", "python")
    if not os.path.exists(python):
        _write(os.path.join(_OVERLAY, "pyvenv.cfg"), "home = %s\ninclude-system-site-packages = false\n" % os.path.dirname(program))
        _write(os.path.join(_OVERLAY_SITE, "real.pth"), "import site; list(map(site.addsitedir, %r))\n" % folders)
        os.mkdir(os.path.dirname(python))
        os.symlink(program, python)
    os.execv(python, [python, "-m", "pip", *sys.argv[1:]])


def _note_unsteered(event: str, arguments: typing.Tuple[typing.Any, ...]) -> None:
    """Notes a program of the real environment that is started so that this file does not run in it."""
    if event not in ("subprocess.Popen", "os.exec", "os.posix_spawn") or isinstance(arguments[0], int):
        return
    words, variables = [os.fsdecode(word) for word in arguments[1]], arguments[-1]
    is_isolated = any(word[:1] == "-" and word[1:].isalpha() and set(word) & {"I", "E"} for word in words[1:3])
    is_dropped = _TOOLS not in str((os.environ if variables is None else variables).get("PYTHONPATH"))
    if os.path.dirname(os.fsdecode(arguments[0])) == os.path.dirname(sys.executable) and (is_isolated or is_dropped):
        _write(os.path.join(_TOOLS, "strayed"), sys.prefix)


class _Finder:
    """Asks the finders after it, among them those of editable installs, and moves what they find."""

    imported = False  # anything of the scratch checkout's own

    def find_spec(
        self, name: str, path: typing.Any = None, target: typing.Any = None
    ) -> typing.Optional[importlib.machinery.ModuleSpec]:
        if name == "pip._internal.cli.main":
            _spare_real_environment()
        later = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1:] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        origin = _relocate(spec.origin)
        if not self.imported and origin.startswith(_OURS) and not origin.startswith(os.path.dirname(_TOOLS)) and "-packages" not in origin:
            self.imported = True
            _write(os.path.join(_TOOLS, "imported"), "")
        if origin == spec.origin:
            return spec
        if not os.path.exists(origin):
            raise ModuleNotFoundError("No module named %r in the tree that is being checked" % name, name=name)
        return importlib.util.spec_from_file_location(name, origin)


if os.path.isdir(_OVERLAY_SITE):
    _before = list(sys.path)
    site.addsitedir(_OVERLAY_SITE)
    _first = next((i for i, entry in enumerate(_before) if entry.endswith("-packages")), len(_before))
    sys.path[:] = _before[:_first] + sys.path[len(_before):] + _before[_first:]
sys.path[:] = [entry and _relocate(entry) for entry in sys.path]
sys.meta_path.insert(0, _Finder())
if sys.version_info >= (3, 8) and os.name == "posix" and not os.path.realpath(sys.prefix).startswith(_OURS):
    if any(map(_points_into_checkout, site.getsitepackages())):
        sys.addaudithook(_note_unsteered)

# This file hides the installation's own of that name, which has to run too.
_hidden = importlib.machinery.PathFinder.find_spec(__name__, [p for p in sys.path if p != os.path.dirname(__file__)])
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))

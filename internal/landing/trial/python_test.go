//go:build !windows

package trial

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agentsync/internal/model"
	"agentsync/internal/testkit/gittest"
	"agentsync/internal/testkit/testbed"
)

func TestPythonImportsTheTreeThatIsChecked(t *testing.T) {
	t.Parallel()
	python, missing := exec.LookPath("python3")
	testbed.Require(t, missing)
	const finder = "import importlib.util as u, sys\nclass F:\n  @staticmethod\n  def find_spec(name, path, target=None):\n" +
		"    return u.spec_from_file_location(name, %q) if name == 'shop' else None\nsys.meta_path.append(F)\n"
	installs := map[string]func(site, root string) []string{
		"a path": func(site, root string) []string { return []string{site + "/shop.pth", root + "/src\n"} },
		"a finder": func(site, root string) []string {
			return []string{site + "/shop.pth", "import shop_hook\n", site + "/shop_hook.py", fmt.Sprintf(finder, root+"/src/shop/__init__.py")}
		},
	}
	for how, install := range installs {
		for _, where := range []string{"in the checkout", "elsewhere and active", "elsewhere and named"} {
			t.Run(how+" "+where, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, "src/shop/__init__.py", "fine = True\n", ".gitignore", ".venv\n__pycache__\n")
				p.home = filepath.Join(p.home, "with a space")
				holder := p.Repo
				if where != "in the checkout" {
					holder = gittest.New(t)
				}
				venv := holder.Path(".venv")
				gittest.Must(exec.Command(python, "-m", "venv", "--without-pip", venv).Output())
				site := strings.TrimPrefix(gittest.Must(filepath.Glob(venv + "/lib/*/site-packages"))[0], holder.Root+"/")
				holder.Write(append(install(site, p.Root), ".venv/bin/tests", "#!"+venv+"/bin/python\nimport shop\nassert shop.fine\n")...)
				_ = os.Chmod(venv+"/bin/tests", 0o755)
				options := checking("tests")
				if options.Env = []string{"PATH=" + venv + "/bin:/usr/bin:/bin"}; where == "elsewhere and named" {
					options = checking(venv + "/bin/tests")
				}
				p.add("a", p.Repo, "src/shop/__init__.py", "fine = False\n")
				p.add("b", p.Repo, "notes", "innocent\n")
				if got := p.try(options); len(got.Blocked) != 1 || got.Blocked[0].Session != "a" || !got.Check.Vouches() {
					t.Errorf("got %+v, %+v", got.Blocked, got.Check)
				}
			})
		}
	}
}

func TestACommandThatSetsPythonPathStillTestsTheScratchCheckout(t *testing.T) {
	t.Parallel()
	python, missing := exec.LookPath("python3")
	testbed.Require(t, missing)
	if runtime.GOOS != "linux" {
		t.Skip("the user's site folder is replaced on Linux only")
	}
	p, home := newProject(t, "src/shop.py", "fine = True\n", ".gitignore", "__pycache__\n"), gittest.New(t)
	options := checking("PYTHONPATH=tests " + python + " -c 'import shop, other; assert shop.fine'")
	options.Env = []string{"HOME=" + home.Root, "PATH=/usr/bin:/bin"}
	ask := exec.Command(python, "-m", "site", "--user-site")
	ask.Env = options.Env
	site := strings.TrimPrefix(strings.TrimSpace(string(gittest.Must(ask.Output()))), home.Root+"/")
	home.Write(site+"/shop.pth", p.Root+"/src\n", site+"/other.py", "")
	p.add("a", p.Repo, "src/shop.py", "fine = False\n")
	if got := p.try(options); len(got.Blocked) != 1 || got.Check.TargetFails {
		t.Errorf("got %+v, %+v", got.Blocked, got.Check)
	}
}

func TestAnIsolatedSystemPythonTestsTheScratchCheckout(t *testing.T) {
	t.Parallel()
	python, missing := exec.LookPath("python3")
	testbed.Require(t, missing)
	// A copy of the interpreter, with links to its library, stands for the system's.
	const imitate = `import os, shutil, sys
to, library = sys.argv[1], os.path.dirname(os.__file__)
own = os.path.join(to, "lib", os.path.basename(library))
os.makedirs(own), os.makedirs(to + "/bin"), shutil.copy(os.path.realpath(sys.executable), to + "/bin/python3")
for name in set(os.listdir(library)) - {"site-packages"}:
    os.symlink(os.path.join(library, name), os.path.join(own, name))`
	p, system := newProject(t, "src/shop.py", "fine = True\n", ".gitignore", "__pycache__\n"), gittest.New(t)
	gittest.Must(exec.Command(python, "-c", imitate, system.Root).Output())
	python = system.Path("bin/python3")
	site, err := exec.Command(python, "-I", "-c", "import site; print(site.getsitepackages()[0], end='')").Output()
	name, isOwn := strings.CutPrefix(string(site), system.Root+"/")
	if err != nil || !isOwn {
		t.Skipf("this Python cannot be copied: %s %v", site, err)
	}
	system.Write(name+"/shop.pth", p.Root+"/src\n")
	const test = " -c 'import shop; assert shop.fine'"
	p.Commit("Add a script", "test.sh", python+" -I"+test)
	p.add("a", p.Repo, "src/shop.py", "fine = False\n")
	for _, start := range []string{"python3 -I", "env -i " + python + " -I", `env -i PATH="$PATH" python3`, "env -i PATH=" + system.Path("bin") + " python3", "sh test.sh #"} {
		options := checking(start + test)
		options.Env = []string{"PATH=" + system.Path("bin") + ":/usr/bin:/bin"}
		if got := p.try(options); len(got.Blocked) != 1 || got.Check.TargetFails {
			t.Errorf("%s: got %+v, %+v", start, got.Blocked, got.Check)
		}
	}
}

func TestAPythonThatOnlyAScriptNamesTestsTheScratchCheckout(t *testing.T) {
	t.Parallel()
	python, missing := exec.LookPath("python3")
	_, noMake := exec.LookPath("make")
	testbed.Require(t, missing, noMake)
	home := gittest.New(t)
	venv := home.Path("envs/shop")
	gittest.Must(exec.Command(python, "-m", "venv", "--without-pip", venv).Output())
	home.Write("stubs/python3", "#!/bin/sh\nexec "+venv+`/bin/python "$@"`)
	_ = os.Chmod(home.Path("stubs/python3"), 0o755)
	const test = " -c 'import shop; assert shop.fine'\n"
	p := newProject(t, "src/shop.py", "fine = True\n", ".gitignore", "__pycache__\n",
		"ci/outer", "#!/bin/sh\ncd ci && sh ./inner.sh\n",
		"ci/inner.sh", "# It's isolated.\n${PYTHON:-~/envs/shop/bin/python} -I"+test,
		"activate.sh", `. "$HOME/envs/shop/bin/activate"`+"\npython -I"+test,
		"Makefile", "VENV := $(WORKON_HOME)/shop\ntest:\n\t@$(VENV)/bin/python -E"+test,
		"computed.sh", "PYTHONPATH=ci $(echo ~/envs/*)/bin/python"+test,
		"run.py", "#!"+venv+"/bin/python -I\nimport shop\nassert shop.fine\n")
	_ = os.Chmod(p.Path("run.py"), 0o755)
	p.Commit("Make it run")
	site := strings.TrimPrefix(gittest.Must(filepath.Glob(venv + "/lib/*/site-packages"))[0], home.Root+"/")
	home.Write(site+"/shop.pth", p.Root+"/src\n")
	p.add("a", p.Repo, "src/shop.py", "fine = False\n")
	for command, path := range map[string]string{
		"sh ci/outer": "", "sh activate.sh": "", "make test": "", "sh computed.sh": "", "./run.py": "", "python3 -I" + test: home.Path("stubs") + ":",
	} {
		options := checking(`test -z "$(git status -s)" && ` + command)
		options.Env = []string{"HOME=" + home.Root, "WORKON_HOME=" + home.Path("envs"), "PATH=" + path + "/usr/bin:/bin"}
		if got := p.try(options); len(got.Blocked) != 1 || got.Check.TargetFails {
			t.Errorf("%s: got %+v, %+v", command, got.Blocked, got.Check)
		}
	}
}

func TestAPythonThatNothingSteersProvesNoPass(t *testing.T) {
	t.Parallel()
	python, missing := exec.LookPath("python3")
	_, noMake := exec.LookPath("make")
	testbed.Require(t, missing, noMake)
	home := gittest.New(t)
	venv := home.Path("odd/place/shop")
	gittest.Must(exec.Command(python, "-m", "venv", "--without-pip", venv).Output())
	const steered, test = "PY=$(echo ~/o*/*/*)/bin/python; $PY -c 'import shop'; ", " -c 'import shop; assert shop.fine'\n"
	p := newProject(t, "src/shop.py", "fine = True\n", ".gitignore", "__pycache__\n",
		"Makefile", "A = ~/odd\nB = place\nexport PYTHONPATH := ci\ntest:\n\t$(A)/$(B)/shop/bin/python"+test,
		"bare.py", "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import shop; assert shop.fine'], env={}, check=True)\n",
		"isolated.py", "import subprocess, sys\nsubprocess.run([sys.executable, '-Ic', 'import shop; assert shop.fine'], check=True)\n")
	site := strings.TrimPrefix(gittest.Must(filepath.Glob(venv + "/lib/*/site-packages"))[0], home.Root+"/")
	home.Write(site+"/shop.pth", p.Root+"/src\n")
	p.add("a", p.Repo, "src/shop.py", "fine = False\n")
	try := func(command string) model.Trial {
		options := checking(command)
		options.Env = []string{"HOME=" + home.Root, "PATH=/usr/bin:/bin"}
		return p.try(options)
	}
	for _, command := range []string{
		"$(echo ~/o*/*/*)/bin/python -I" + test, steered + "$PY -I" + test, steered + "$PY -B -E" + test,
		steered + "unset PYTHONPATH; $PY" + test, steered + "env -u PYTHONPATH $PY" + test,
		"make test", steered + "$PY bare.py", steered + "$PY isolated.py",
	} {
		if got := try(command); got.Clean() || got.Check.Passed || !strings.Contains(got.Check.Unproven, "real checkout's code") {
			t.Errorf("%s: got %+v", command, got.Check)
		}
	}
	wantPass(t, try(steered+"true $(true) -I include -E x.c; PYTHONPATH=ci:$PYTHONPATH $PY -c 'import shop'"))
}

func TestACheckThatInstallsLeavesARealEnvironmentPointingWhereItDid(t *testing.T) {
	t.Parallel()
	python, missing := exec.LookPath("python3")
	testbed.Require(t, missing)
	p, home := newProject(t, "src/shop.py", "fine = True\n", ".gitignore", "__pycache__\n"), gittest.New(t)
	venv := home.Path(".virtualenvs/shop")
	gittest.Must(exec.Command(python, "-m", "venv", "--without-pip", venv).Output())
	site := strings.TrimPrefix(gittest.Must(filepath.Glob(venv + "/lib/*/site-packages"))[0], home.Root+"/")
	// This pip installs as the real one does: into the environment of the Python that runs it.
	const install = "import os, sysconfig\nfor name, text in ('shop.pth', os.getcwd() + '/src'), ('extra.py', ''):\n" +
		"    open(os.path.join(sysconfig.get_path('purelib'), name), 'w').write(text)\n"
	home.Write(site+"/shop.pth", p.Root+"/src", site+"/pip/__main__.py", "import pip._internal.cli.main\n", site+"/pip/_internal/cli/main.py", install,
		site+"/shop.dist-info/RECORD", home.Path(site+"/shop.pth")+",,\n",
		"bin/poetry", "#!/bin/sh\ncase $1 in env) echo "+venv+";; install) rm $(cut -d, -f1 $VIRTUAL_ENV/lib/*/*/*/RECORD);; esac\n")
	_ = os.Chmod(home.Path("bin/poetry"), 0o755)
	p.add("a", p.Repo, "notes", "innocent\n")
	before := gittest.State(t, venv)
	for _, command := range []string{
		"$PY -m pip install -e . && $PY -c 'import extra, shop'",
		"printf $PWD/src > $(echo ~/.virtualenvs/*/lib/*/*/shop.pth) && $PY -c 'import shop'",
		`poetry install && test ! -e "$VIRTUAL_ENV"/lib/*/*/shop.pth && cd src && $PY -c 'import shop'`,
	} {
		options := checking("PY=$(echo ~/.virtualenvs/*)/bin/python; " + command)
		options.Env = []string{"HOME=" + home.Root, "PATH=" + home.Path("bin") + ":/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1"}
		wantPass(t, p.try(options))
		gittest.WantState(t, gittest.State(t, venv), before)
	}
}

func TestACommandInstallsIntoACopyOfTheActiveEnvironment(t *testing.T) {
	t.Parallel()
	p, conda := newProject(t, "a", ""), gittest.New(t)
	conda.Write("conda-meta/history", "", "envs/other/large", "", "bin/pip", "#!/bin/sh\ntouch "+conda.Root+"/installed\n")
	_ = os.Chmod(conda.Path("bin/pip"), 0o755)
	options := checking(`pip install -e . && test -f "$CONDA_PREFIX/installed" && test ! -e "$CONDA_PREFIX/envs"`)
	options.Env = []string{"CONDA_PREFIX=" + conda.Root, "PATH=" + conda.Root + "/bin:/usr/bin:/bin"}
	wantPass(t, p.try(options))
	if _, err := os.Stat(conda.Path("installed")); err == nil {
		t.Error("the real environment was changed")
	}
}

func TestAPackageThatWasBuiltFromTheCheckoutIsNotCopied(t *testing.T) {
	t.Parallel()
	const site = ".venv/lib/python3/site-packages/"
	p := newProject(t, ".gitignore", ".venv\n")
	p.Write(".venv/pyvenv.cfg", "", site+"other.py", "", site+"shop.py", "old", site+"shop.dist-info/RECORD", "shop.py,,\n",
		site+"shop.dist-info/direct_url.json", `{"dir_info": {}, "url": "file://`+p.Root+`"}`)
	wantPass(t, p.try(checking(`test "$(ls `+site+`)" = other.py`)))
}

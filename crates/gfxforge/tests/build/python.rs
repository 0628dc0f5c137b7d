//! Python packages, and builds that use them.

use std::fs;
use std::process::Command;

use crate::project::{Project, contents, package, prefix, succeed, with_status};

/// `words`, a module, and `tool`, which imports it and has a script of each kind.
fn words_and_tool() -> Project {
    let project = Project::new();
    project.write("words/words.py", "WORD = 'first'\n");
    project.write(
        "words/setup.py",
        "import setuptools\nsetuptools.setup(name='words', version='1', py_modules=['words'])\n",
    );
    project.recipe("words", "python", "");
    project.write("tool/tool.py", "import words\ndef main():\n    print(words.WORD)\n");
    project.write(
        "tool/old-style",
        "#!/usr/bin/env python3\n'''Says it.'''\nfrom __future__ import annotations\nimport tool\ntool.main()\n",
    );
    project.write(
        "tool/pyproject.toml",
        "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n\
         [project]\nname = 'tool'\nversion = '1'\nscripts.Say = 'tool:main'\n\
         [tool.setuptools]\npy-modules = ['tool']\nscript-files = ['old-style']\n",
    );
    project.recipe("tool", "python", "[[dependency]]\nspec = 'words'\ntypes = ['run']");
    project
}

#[test]
fn a_python_tool_serves_a_build_and_runs_from_a_moved_store() {
    let project = words_and_tool();
    project.quick_package(
        "app",
        "generate = [['sh', '-c', '{{ Say; old-style; python3 -c \"import tool; tool.main()\"; }} >said']]\n\
         [[dependency]]\nspec = 'tool'\ntypes = ['build']",
    );
    let report = project.json(&["build", "app"], 0);
    assert_eq!(contents(prefix(&report, "app"))["share/said"], b"first\nfirst\nfirst\n");
    assert_eq!(
        with_status(&project.json(&["build", "app"], 0), "reused"),
        ["app", "tool", "words"]
    );
    let run =
        project.run(&["run", "tool", "--", "python3", "-B", "-c", "import tool; tool.main()"]);
    assert_eq!(run.expect(0).stdout, "first\n");

    let (tool, store) = (prefix(&report, "tool"), project.path("store"));
    for (name, bytes) in contents(tool) {
        assert!(!name.contains("__pycache__"), "{name}");
        assert!(!String::from_utf8_lossy(&bytes).contains(store.to_str().unwrap()), "{name}");
    }
    let record = fs::read_to_string(tool.join(".gfxforge/record.json")).unwrap();
    assert!(record.contains("\"tool python3\"") && record.contains("\"tool python3 path\""));
    fs::rename(&store, project.path("moved")).unwrap();
    for script in ["Say", "old-style"] {
        let program =
            project.path("moved").join(tool.file_name().unwrap()).join("bin").join(script);
        assert_eq!(succeed(Command::new(program).env_clear()), "first\n");
    }
    fs::rename(project.path("moved"), &store).unwrap();

    project.write("words/words.py", "WORD = 'second'\n");
    let plan = project.json(&["explain", "app"], 0).to_string();
    assert!(!plan.contains(&format!("\"hash\":{}", package(&report, "app")["hash"])), "{plan}");
}

#[test]
fn a_source_that_python_cannot_build_is_told_why() {
    let project = Project::new();
    project.write("tool/tool.py", "");
    project.recipe("tool", "python", "");
    project.run(&["build"]).expect(1).says(&["no pyproject.toml or setup.py"]);
    project.write("tool/pyproject.toml", "[build-system]\nbuild-backend = 'absent.api'\n");
    project.run(&["build"]).expect(1).says(&["lacks the project's build backend", "absent"]);
}

#[test]
fn a_backend_in_the_source_gets_the_defines_and_its_files_stay_in_the_prefix() {
    let project = Project::new();
    project.write(
        "tool/pyproject.toml",
        "[build-system]\nbuild-backend = 'own'\nbackend-path = ['.']\n",
    );
    project.write(
        "tool/own.py",
        "import zipfile\ndef build_wheel(folder, settings):\n    \
         with zipfile.ZipFile(folder + '/t-1.whl', 'w') as wheel: wheel.writestr(settings['name'], 'text')\n    \
         return 't-1.whl'\n",
    );
    project.recipe("tool", "python", "defines.name = 't-1.data/data/share/note'");
    assert_eq!(contents(prefix(&project.json(&["build"], 0), "tool"))["share/note"], b"text");
    project.recipe("tool", "python", "defines.name = '../../../../note'");
    project.run(&["build"]).expect(1).says(&["outside its prefix"]);
}

#[test]
fn a_backend_may_install_into_its_own_folders() {
    let project = Project::new();
    project.write(
        "tool/pyproject.toml",
        "[build-system]\nbuild-backend = 'own'\nbackend-path = ['.']\n",
    );
    project.write(
        "tool/rules.cmake",
        "file(INSTALL own.py DESTINATION ${CMAKE_CURRENT_LIST_DIR}/laid-out)",
    );
    project.write(
        "tool/own.py",
        "import subprocess, zipfile\ndef build_wheel(folder, settings):\n    \
         subprocess.check_call(['cmake', '-P', 'rules.cmake'])\n    \
         with zipfile.ZipFile(folder + '/t-1.whl', 'w') as wheel: wheel.write('laid-out/own.py', 'own.py')\n    \
         return 't-1.whl'\n",
    );
    project.recipe("tool", "python", "");
    let files = contents(prefix(&project.json(&["build"], 0), "tool"));
    assert!(files.keys().any(|name| name.ends_with("site-packages/own.py")));
}

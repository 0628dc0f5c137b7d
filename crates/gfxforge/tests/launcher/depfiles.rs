//! Depfiles name what any pass reads.

use std::collections::BTreeSet;

use crate::project::{ONE_TARGET, Project};

on_each_compiler!(headers_of_one_target_are_listed);

fn words(project: &Project) -> BTreeSet<String> {
    let text = project.read_text("a.d").replace("\\\n", " ").replace("\\ ", "<space>");
    std::fs::remove_file(project.current.join("a.d")).unwrap();
    text.split_whitespace().map(str::to_owned).collect()
}

fn headers_of_one_target_are_listed(compiler: &str) {
    let project = Project::with_kernel("#ifdef __gfx906__\n#include \"only 906.h\"\n#endif", "");
    project.write("only 906.h", "");
    let line = format!("{compiler} -MD -MT target -MF a.d --offload-arch=gfx906 {ONE_TARGET}");
    project.run(&line);
    let mut expected = words(&project);
    assert!(expected.insert("only<space>906.h".into()), "the compiler alone leaves it out");
    for passes in [(3, 0), (0, 3)] {
        project.launch(&line);
        assert_eq!(project.passes(), passes);
        assert_eq!(words(&project), expected);
    }
}

#[test]
fn each_depfile_option_means_what_it_does_to_the_compiler() {
    let project = Project::new("#include <stddef.h>\n#include \"gpu.h\"\n#include \"a $#.h\"\n");
    project.write("a $#.h", "");
    for compiler in ["clang++", "g++"] {
        for options in ["-MD", "-MMD -MP -o a.o", "-MMD -MT b.o -MQ 'a $.o'", "-Wp,-MMD,a.d"] {
            let line = format!("{compiler} {options} -c a.cpp");
            project.run(&line);
            let expected = words(&project);
            project.launch(&line);
            assert_eq!(words(&project), expected, "{line}");
        }
        assert_eq!(project.passes(), (1, 3));
    }
}

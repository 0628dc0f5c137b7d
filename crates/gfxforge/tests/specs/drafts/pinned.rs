//! Drafts from git repositories and archives.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use super::expect;
use crate::project::{Project, commit_all, git, succeed};

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)\nproject(data NONE)\n\
                     install(FILES CMakeLists.txt DESTINATION share)";

#[test]
fn a_repository_is_pinned_at_the_commit_that_a_name_stands_for() {
    let project = Project::new();
    let folder = project.write("origin/CMakeLists.txt", CMAKE).with_file_name("");
    let first = commit_all(&folder);
    git(&folder, &["tag", "-a", "-m", "A release", "release-1.2.0"]);
    project.append("origin/CMakeLists.txt", "\noption(NEWER \"\")");
    let second = commit_all(&folder);
    let url = format!("file://{}", folder.display());
    let new = |more: &[&str]| project.run(&[&["recipe", "new", &url], more].concat());

    expect(&new(&["--print"]).expect(0).stdout, &[&second, "develop", "NEWER"], &["path"]);
    expect(&new(&["--print", "--ref", &first]).expect(0).stdout, &[&first, "1.2.0"], &["NEWER"]);
    new(&["--ref", "nothing"]).expect(2).says(&["has no `nothing`"]);
    new(&["--ref", "release-1.2.0"]).expect(0);
    expect(&project.read("recipes/data.toml"), &[&first, "number = \"1.2.0\""], &[]);

    std::fs::remove_dir_all(&folder).unwrap();
    project.run(&["build", "data", "--offline"]).expect(0).says(&["complete"]);
    new(&["--print"]).expect(2).says(&["cannot fetch"]);
}

fn tarball(project: &Project) -> String {
    project.write("data-3.0/CMakeLists.txt", CMAKE);
    let in_project = |program: &str, words: &[&str]| {
        succeed(Command::new(program).current_dir(&project.root).args(words))
    };
    in_project("tar", &["czf", "data-3.0.tar.gz", "data-3.0"]);
    in_project("sha256sum", &["data-3.0.tar.gz"])[..64].to_owned()
}

#[test]
fn a_local_tarball_is_pinned_by_its_checksum_and_builds() {
    let project = Project::new();
    let checksum = tarball(&project);
    project.run(&["recipe", "new", "data-3.0.tar.gz"]).expect(0);
    expect(
        &project.read("recipes/data.toml"),
        &[&checksum, "number = \"3.0\"", "url = \"file://"],
        &[],
    );
    std::fs::remove_dir_all(project.path("store")).unwrap();
    project.run(&["build", "data"]).expect(0).says(&["complete"]);

    project.run(&["recipe", "new", "data-3.0.tar.gz", "--ref", "a"]).expect(2).says(&["--ref"]);
    project.write("broken.tar.gz", "not an archive");
    project.run(&["recipe", "new", "broken.tar.gz"]).expect(2).says(&["cannot unpack"]);
    project
        .run(&["recipe", "new", "data-3.0/CMakeLists.txt"])
        .expect(2)
        .says(&["neither a folder"]);
}

#[test]
fn a_download_is_pinned_without_its_login_or_token() {
    let project = Project::new();
    let checksum = tarball(&project);
    let body = std::fs::read(project.path("data-3.0.tar.gz")).unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let place = format!("{}/v3.0.tar.gz", server.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = server.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        write!(stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
        stream.write_all(&body).unwrap();
    });
    let address = format!("http://ci:hunter2@{place}?private_token=hunter3&ref=v3");
    let mut command = project.command(&["recipe", "new", &address]);
    succeed(command.env("no_proxy", "127.0.0.1"));
    let present =
        [&*format!("url = \"http://{place}?ref=v3\""), &checksum, "number = \"3.0\"", "login"];
    expect(&project.read("recipes/data.toml"), &present, &["hunter"]);
}

#[test]
fn a_fetched_crate_is_no_part_of_the_workspace_around_the_store() {
    let project = Project::new();
    project.write("Cargo.toml", "[workspace]\nmembers = []");
    project.write("origin/lu/Cargo.toml", "[package]\nname = 'lu'\nversion = '0.3.0'");
    project.write("origin/lu/src/lib.rs", "");
    commit_all(&project.path("origin"));
    let run = project.run(&["recipe", "new", "origin", "--ref=HEAD", "--subdir=lu", "--print"]);
    expect(&run.expect(0).stdout, &["number = \"0.3.0\"", "subdir = \"lu\""], &[]);
}

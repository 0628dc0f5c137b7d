//! Pipelines whose jobs share a signed cache.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::engines::Engine;
use crate::hosted::{ENGINES, grid, offer_gfxforge, statuses};
use crate::mock::{Mock, answer};
use crate::project::{Project, contents};
use crate::three_cells;

/// As much of S3 as a build uses. Anyone may read and write, so only the keys decide.
fn bucket() -> Mock {
    let objects = Mutex::new(BTreeMap::<String, Vec<u8>>::new());
    Mock::new(move |asked| {
        let mut objects = objects.lock().unwrap();
        match (&*asked.method, objects.get(&asked.path)) {
            ("PUT", _) => {
                objects.insert(asked.path.clone(), asked.body.clone());
                answer(200, &[], "")
            }
            (_, Some(bytes)) => answer(200, &[], bytes),
            _ if asked.path.contains("list-type") => answer(200, &[], "<ListBucketResult/>"),
            _ => answer(404, &[], "<Error><Code>NoSuchKey</Code></Error>"),
        }
    })
}

/// A project that has only the public key, and the text of the private one.
fn with_key(settings: &str) -> (Project, String) {
    let project =
        three_cells(&format!("[ci]\nsetup = ['mkdir bin']\ninstall = 'get-it bin'\n{settings}"));
    offer_gfxforge(&project);
    project.run(&["cache", "keygen", "key"]).expect(0);
    let key = project.read("key").trim().to_owned();
    std::fs::remove_file(project.path("key")).unwrap();
    (project, key)
}

#[test]
#[ignore = "full tier: runs four whole pipelines"]
fn jobs_share_builds_through_the_cache_and_a_fork_only_reads_it() {
    for (name, run) in ENGINES {
        let server = bucket();
        let (project, key) = with_key(&format!(
            "cache = 's3://builds/a'\ntrust_key = '../key.pub'\nenv = {{ AWS_ENDPOINT_URL = 'http://{}' }}",
            server.host
        ));
        let printed = project.run(&["ci", name]).expect(0);
        assert_eq!(printed.stderr, "");
        let mut engine = Engine::new(&project);
        engine.secrets = vec![
            ("GFXFORGE_PRIVATE_KEY", key.clone()),
            ("AWS_ACCESS_KEY_ID", "our-login".into()),
            ("AWS_SECRET_ACCESS_KEY", "our-password".into()),
        ];
        let writes =
            || Vec::from_iter(server.asked("").into_iter().filter(|it| it.method == "PUT"));

        run(&mut engine, &printed.stdout);
        assert!(engine.passed.values().all(|passed| *passed));
        let cold = ["fetched", "built", "fetched", "built", "built", "built"];
        assert_eq!(statuses(&grid(&engine)), cold);
        assert!(engine.artifacts().iter().all(|artifact| !artifact.contains("shared")));
        assert!(writes().iter().all(|write| write.header("authorization").contains("our-login")));
        let line = key.lines().nth(2).unwrap();
        let left = contents(&engine.place("jobs", ""));
        assert!(left.values().all(|bytes| !String::from_utf8_lossy(bytes).contains(line)));

        let before = writes().len();
        project.append("solver/code.c", "int of_the_fork;");
        engine.is_fork = true;
        run(&mut engine, &printed.stdout);
        assert!(engine.passed.values().all(|passed| *passed));
        assert_eq!(statuses(&grid(&engine)), ["fetched", "built"].repeat(3));
        assert_eq!(writes().len(), before);
    }
}

#[test]
fn a_job_logs_in_to_its_engines_own_registry() {
    let server = Mock::new(|asked| match asked.header("authorization") {
        "" => answer(401, &["WWW-Authenticate: Basic realm=\"tests\""], ""),
        _ => answer(404, &[], "{}"),
    });
    let (project, _) = with_key("");
    let cache = format!("--cache=oci://{}/group/builds", server.host);
    let pipeline = project.run(&["ci", "gitlab", &cache, "--trust-key=key.pub", "--max-jobs=1"]);
    let mut engine = Engine::new(&project);
    let login =
        [("CI_REGISTRY", &*server.host), ("CI_REGISTRY_USER", "u"), ("CI_REGISTRY_PASSWORD", "p")];
    engine.secrets = login.map(|(name, value)| (name, value.to_owned())).into();
    engine.gitlab(&pipeline.expect(0).stdout);
    assert!(engine.passed.values().all(|passed| *passed));
    assert!(
        server.asked("group/builds").iter().any(|it| it.header("authorization") == "Basic dTpw")
    );
}

#[test]
fn a_key_that_would_fail_every_job_is_named_when_the_pipeline_is_printed() {
    let (project, secret) = with_key("cache = 's3://a'");
    project.write("secret", &secret);
    let print = |key: &str| project.run(&["ci", "github", "--trust-key", key]);
    print("secret").expect(2).says(&["it is a secret key"]);
    print("kye.pub").expect(0).says(&["there is no key kye.pub"]);
    assert!(!print("key.pub").expect(0).stderr.contains("no key"));
}

#[test]
fn a_site_files_cache_counts_and_no_login_is_printed() {
    let (project, _) = with_key("");
    let site = "format = 1\ntrust_keys = ['../key.pub']\n";
    project.write("recipes/site.toml", site);
    project.run(&["ci", "github"]).expect(0).says(&["prefixes-shared-blas", "unsigned artifacts"]);
    project.append("recipes/site.toml", "[[cache]]\nurl = 'oci://ghcr.io/a/b'");
    let run = project.run(&["ci", "github"]).expect(0).says(&["packages: write", "github.token"]);
    assert!(!run.stdout.contains("prefixes-") && !run.stdout.contains("--cache"));
    assert_eq!(run.stderr, "");
    project.append("recipes/site.toml", "\npush = false");
    project.run(&["ci", "github"]).expect(0).says(&["can add to none"]);
    project.run(&["ci", "github", "--cache=https://a.test"]).expect(0).says(&["can add to none"]);
    let spelt_out = ["ci", "github", "--cache=oci+https://GHCR.io/a/b"];
    project.run(&spelt_out).expect(0).says(&["packages: write", "echo oci://ghcr.io/a/b"]);

    project.write("recipes/site.toml", "format = 1");
    project.run(&["ci", "gitlab", "--cache=s3://a"]).expect(0).says(&["will fetch nothing"]);
    let run = project.run(&["ci", "gitlab", "--cache=https://me:hunter2@example.org"]).expect(2);
    assert!(!run.says(&["would publish"]).stderr.contains("hunter2"));
    project.append("recipes/matrix.toml", "cache = '/shared'");
    project.run(&["ci", "gitlab"]).expect(2).says(&["share no folder"]);
}

//! Keys, and what is accepted under them.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::fleet::{Fleet, SIGN, TRUST, hides, warnings};
use super::mock::Mock;
use crate::project::{Project, Run, contents, succeed};

#[test]
fn a_folder_that_can_only_be_read_and_is_not_there_is_named() {
    let fleet = Fleet::with(&["blas"]);
    fleet.fetches(&["--cache=wwww", TRUST], &[]).says(&["there is no cache at", "wwww"]);
    for run in [
        fleet.fetches(&["--cache=www", TRUST], &["blas"]),
        fleet.fetches(&["--cache=new", SIGN], &[]),
    ] {
        assert!(!run.stderr.contains("warning"), "{run:?}");
    }
}

#[test]
fn a_server_is_used_only_under_its_signers_key() {
    let mut fleet = Fleet::with(&["blas", "fft"]);
    let server = Mock::serving(fleet.path("www"));
    let cache = &*server.option();
    let run = fleet.fetches(&[cache], &[]).says(&["no key is trusted"]);
    assert_eq!((warnings(&run), server.asked("").len()), (1, 0));
    fleet.fetches(&[cache, "--trust-key=theirs.pub"], &[]).says(&["not a trusted key"]);
    assert_eq!(server.asked("blobs").len(), 0);
    fleet.elsewhere(&["cache", "pull", cache]).expect(2).says(&["--trust-key"]);

    let run = fleet.fetches(&[cache, "--trust-key=theirs.pub", TRUST], &["blas", "fft"]);
    assert_eq!(warnings(&run), 0);
    fleet.set("GFXFORGE_TRUST_KEY", "ours.pub");
    fleet.set("GFXFORGE_CACHE", &format!("empty http://{}", server.host));
    let run = fleet.elsewhere(&["cache", "pull", "fft"]).expect(0).says(&["fetched"]);
    assert!(!run.stdout.contains("blas"));
}

#[test]
fn an_unsigned_altered_or_swapped_entry_is_refused_in_a_folder_too() {
    let fleet = Fleet::with(&["blas", "fft"]);
    let entries = fleet.files("www/entries");
    let [blas, fft] = [0, 1].map(|at| fs::read_to_string(&entries[at]).unwrap());
    let signature = format!("{}\n", blas.lines().nth(1).unwrap());
    for (entry, reason) in [
        (blas.replace(&signature, ""), "it is not signed"),
        (blas.replace("\"bytes\": ", "\"bytes\": 1"), "altered"),
        (fft, "another name"),
    ] {
        fs::write(&entries[0], &entry).unwrap();
        fleet.fetches(&["--cache=www", TRUST], &["fft"]).says(&[reason, "building it instead"]);
        // With no key to sign with, nothing is written.
        assert_eq!(fs::read_to_string(&entries[0]).unwrap(), entry);
    }
    fleet.run(&["cache", "push", "--cache=www", TRUST]).expect(2).says(&["--sign-key"]);
    fleet.run(&["cache", "push", "--cache=www", SIGN]).expect(0).says(&["pushed"]);
    fleet.fetches(&["--cache=www", TRUST], &["blas", "fft"]);
    fleet.fetches(&["--cache=www"], &["blas", "fft"]);
}

#[test]
fn a_machine_with_no_key_replaces_nothing_that_is_signed() {
    let fleet = Fleet::with(&["blas"]);
    fs::write(&fleet.files("www/blobs")[0], "rotten").unwrap();
    let before = contents(&fleet.path("www"));
    fleet.fetches(&["--cache=www"], &[]).says(&["is signed there"]);
    fleet.run(&["cache", "push", "--cache=www"]).expect(1).says(&["--sign-key"]);
    assert_eq!(contents(&fleet.path("www")), before);
    fleet.run(&["cache", "push", "--cache=www", SIGN]).expect(0);
    fleet.fetches(&["--cache=www", TRUST], &["blas"]);
}

#[test]
fn what_a_cache_says_of_compilers_counts_only_if_it_is_signed() {
    let fleet = Fleet::new(Project::new());
    fleet.blas_and_solver();
    fleet.watched_compiler();
    fleet.run(&["build", "blas", "--cache=www", SIGN]).expect(0);
    for (key, is_asked) in [(TRUST, false), ("--trust-key=theirs.pub", true)] {
        fleet.write("compiler-starts", "");
        fleet.elsewhere(&["explain", "blas", "--cache=www", key]).expect(0);
        assert_eq!(!fleet.read("compiler-starts").is_empty(), is_asked);
    }
}

#[test]
fn the_site_file_lists_caches_and_a_sound_one_stands_in_for_a_damaged_one() {
    let fleet = Fleet::with(&["blas"]);
    let server = Mock::serving(fleet.path("www"));
    let site = format!(
        "trust_keys = ['../ours.pub']\n[[cache]]\nurl = '../near'\n\
         [[cache]]\nurl = '../upstream'\npush = false\n[[cache]]\nurl = 'http://{}'\n",
        server.host
    );
    fleet.write("recipes/site.toml", &site);
    fleet.run(&["cache", "push", SIGN]).expect(0).says(&["pushed", "push = false", "only read"]);
    assert!(!fleet.path("upstream").exists());
    fs::write(&fleet.files("near/blobs")[0], "rotten").unwrap();
    fleet.fetches(&[], &["blas"]).says(&["checksum", "another cache had it"]);
    fleet.elsewhere(&["cache", "pull"]).expect(0).says(&["checksum", "fetched"]);
    // A cache that the command names is the only one.
    fleet.fetches(&["--cache=empty"], &[]);
}

#[test]
fn no_folder_is_made_of_an_address_that_meant_another_place() {
    let fleet = Fleet::with(&["blas"]);
    for (first, reason) in [
        ("~", "not expanded"),
        ("$SCRATCH", "not expanded"),
        ("ghcr.io", "looks like a server"),
        ("localhost:5000", "looks like a server"),
    ] {
        let site = format!("format = 1\n[[cache]]\nurl = '{first}/builds'");
        fleet.write("recipes/site.toml", &site);
        fleet.run(&["cache", "push"]).expect(2).says(&[first, reason]);
        let push = ["cache", "push", &format!("--cache={first}/builds")];
        fleet.run(&push).expect(2).says(&[first, reason]);
        std::fs::create_dir(fleet.path(first)).unwrap();
        fleet.run(&push).expect(0).says(&["pushed"]);
    }
    fleet.run(&["cache", "pull", "--cache=wwx"]).expect(2).says(&["wwx", "check the address"]);
    fleet.run(&["cache", "pull", "--cache=www", "other"]).expect(2).says(&["no such build"]);
}

#[test]
fn a_bad_key_or_address_is_named_and_no_secret_is_shown() {
    let fleet = Fleet::with(&["blas"]);
    let (secret, before) = (fleet.read("ours"), contents(&fleet.path("www")));
    assert_eq!(fleet.path("ours").metadata().unwrap().permissions().mode() & 0o077, 0);
    fleet.run(&["cache", "keygen", "ours"]).expect(2).says(&["exists already"]);
    assert_eq!(fleet.read("ours"), secret);
    fleet.run(&["cache", "keygen", "new.pub"]).expect(2).says(&["leave out `.pub`"]);
    assert!(!fleet.path("new.pub").exists());
    fleet.write("empty", "");
    for (option, reason) in [
        ("--sign-key=ours.pub", "it is a public key"),
        ("--sign-key=empty", "no secret Ed25519 key"),
        ("--sign-key=absent", "cannot read the key absent"),
        (&format!("--sign-key={secret}"), "the secret key itself"),
        ("--trust-key=ours", "it is a secret key"),
        ("--trust-key=empty", "holds no key"),
        ("--trust-key=any.c", "line 1"),
        ("--cache=http:/127.0.0.1/c", "`http:` must be followed by `//`"),
        ("--cache=http://me:hunter2/x@127.0.0.1", "%2F"),
        ("--cache=s3://me:hunter2@bucket", "AWS_ACCESS_KEY_ID"),
        ("--cache=oci://127.0.0.1/cache:latest", "no tag"),
    ] {
        let run = fleet.run(&["cache", "push", "--cache=www", option]).expect(2).says(&[reason]);
        hides(&run, &["hunter2", secret.lines().nth(3).unwrap()]);
    }
    assert_eq!(contents(&fleet.path("www")), before);

    let windows = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    fleet.write("saved", &windows(&secret));
    let both = format!("# ours\n\n{}{}", fleet.read("theirs.pub"), fleet.read("ours.pub"));
    fleet.write("both.pub", &windows(&both));
    fleet.run(&["cache", "push", "--cache=new", "--sign-key=saved"]).expect(0);
    fleet.fetches(&["--cache=new", "--trust-key=both.pub"], &["blas"]);
}

#[test]
#[ignore = "full tier: needs OpenSSH"]
fn openssh_reads_our_keys_and_signatures_and_we_read_its_keys() {
    let fleet = Fleet::with(&["blas"]);
    let keygen = |arguments: &[&str]| {
        let mut command = Command::new("ssh-keygen");
        command.args(arguments).current_dir(&fleet.root);
        command
    };
    assert_eq!(succeed(&mut keygen(&["-y", "-f", "ours"])), fleet.read("ours.pub"));

    let entry = &fleet.files("www/entries")[0];
    let text = fs::read_to_string(entry).unwrap();
    let line = text.lines().nth(1).unwrap();
    let armour = |edge: &str| format!("-----{edge} SSH SIGNATURE-----\n");
    let signature = line.split('"').nth(3).unwrap();
    fleet.write("signature", &format!("{}{signature}\n{}", armour("BEGIN"), armour("END")));
    fleet.write("signers", &format!("fleet {}", fleet.read("ours.pub")));
    for (name, status) in [(entry.file_name().unwrap().to_str().unwrap(), 0), ("other.json", 255)] {
        let message = format!("entries/{name}\n{}", text.replace(&format!("{line}\n"), ""));
        let message = File::open(fleet.write("message", &message)).unwrap();
        let words = "-Y verify -f signers -I fleet -n gfxforge-cache -s signature".split(' ');
        Run::of(keygen(&[]).args(words).stdin(message)).expect(status);
    }

    succeed(&mut keygen(&["-t", "ed25519", "-N", "", "-f", "ssh"]));
    fleet.run(&["cache", "push", "--cache=www", "--sign-key=ssh"]).expect(0);
    fleet.fetches(&["--cache=www", "--trust-key=ssh.pub"], &["blas"]);
    succeed(&mut keygen(&["-t", "ed25519", "-N", "a phrase", "-f", "locked"]));
    fleet
        .run(&["cache", "push", "--cache=www", "--sign-key=locked"])
        .expect(2)
        .says(&["passphrase"]);
}

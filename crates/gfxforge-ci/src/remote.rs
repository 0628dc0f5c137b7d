//! How hosted jobs reach a remote cache, and which of them sign what they build.

use crate::invocation::{arguments, quote};

/// The engine's secret that holds the text of the private key.
pub(crate) const PRIVATE_KEY: &str = "GFXFORGE_PRIVATE_KEY";
const DOCKER_LOGINS: &str = "DOCKER_AUTH_CONFIG";
const AWS_LOGIN: [&str; 2] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

/// The caches that jobs use in place of artifacts.
#[derive(Debug, Clone, Default)]
pub struct Remote {
    /// Their addresses.
    pub caches: Vec<String>,
    /// The options that name them, and the keys to trust.
    pub options: Vec<String>,
}

/// How an engine's jobs log in to its own registry, as shell text.
pub(crate) struct OwnRegistry {
    pub host: &'static str,
    pub login: &'static str,
}

impl Remote {
    pub(crate) fn uses(&self, start: &str) -> bool {
        self.places().iter().any(|cache| cache.starts_with(start))
    }

    /// The addresses, with one spelling for each kind and server.
    fn places(&self) -> Vec<String> {
        let plain = |cache: &String| {
            cache.to_lowercase().replace("oci+https:", "oci:").replace("oci+http:", "oci:")
        };
        self.caches.iter().map(plain).collect()
    }

    pub(crate) fn arguments(&self) -> String {
        arguments(&self.options)
    }

    /// The names of the secrets that a job which signs is given.
    pub(crate) fn secrets(&self) -> Vec<&'static str> {
        let mut names = vec![PRIVATE_KEY, "GFXFORGE_SALT"];
        names.extend(AWS_LOGIN.into_iter().filter(|_| self.uses("s3://")));
        names.extend(self.uses("oci://").then_some(DOCKER_LOGINS));
        names
    }

    /// Shell lines that turn the secrets into the files that gfxforge reads. Those lie outside the
    /// checkout, where no artifact or source can take them in, and go when the shell ends.
    pub(crate) fn log_in(&self, registry: &OwnRegistry) -> Vec<String> {
        let mut lines = vec![
            r#"secrets=$(mktemp -d) && trap 'rm -rf "$secrets"' EXIT"#.to_owned(),
            format!(
                r#"if [ -n "${{{PRIVATE_KEY}:-}}" ]; then export GFXFORGE_SIGN_KEY="$secrets/key"; (umask 077; printf '%s\n' "${PRIVATE_KEY}" > "$secrets/key"); fi"#
            ),
            format!("unset {PRIVATE_KEY}"),
        ];
        if self.uses("oci://") {
            let OwnRegistry { host, login } = registry;
            let caches = quote(&self.places().join(" "));
            let config = quote(r#"{"auths":{"%s":{"auth":"%s"}}}"#);
            lines.push(format!(
                r#"if echo {caches} | grep -qF "oci://{host}/"; then export DOCKER_CONFIG="$secrets"; printf {config} "{host}" "$(printf %s "{login}" | base64 -w0)" > "$secrets/config.json"; fi"#
            ));
        }
        lines
    }
}

//! AWS's variables and files. No address is ever asked for credentials.

use std::collections::BTreeMap;

use super::settings::{in_home, read_text, variable};

#[derive(Clone)]
pub(crate) struct Credentials {
    pub id: String,
    pub secret: String,
    pub token: Option<String>,
}

pub(crate) struct Account {
    /// With none, requests are anonymous.
    pub credentials: Option<Credentials>,
    /// Where they came from, or how to give some.
    pub advice: String,
    pub region: String,
    pub endpoint: Option<String>,
}

type Section = BTreeMap<String, String>;

impl Account {
    pub(crate) fn load() -> Result<Self, String> {
        let read = |name: &str, default: &str| {
            let file = variable(name).unwrap_or_else(|| format!("~/.aws/{default}"));
            read_text(&file.strip_prefix("~/").map_or_else(|| file.clone().into(), in_home))
        };
        let config = read("AWS_CONFIG_FILE", "config")?;
        Self::from(&variable, &config, &read("AWS_SHARED_CREDENTIALS_FILE", "credentials")?)
    }

    fn from(
        variable: &dyn Fn(&str) -> Option<String>,
        config: &str,
        credentials: &str,
    ) -> Result<Self, String> {
        let name = variable("AWS_PROFILE").unwrap_or_else(|| "default".to_owned());
        let mut profile = section(config, &format!("profile {name}"));
        if name == "default" {
            profile.extend(section(config, "default"));
        }
        profile.extend(section(credentials, &name));
        let in_profile = |key: &str| profile.get(key).cloned();
        let keys = |find: &dyn Fn(&str) -> Option<String>| match (
            find("aws_access_key_id"),
            find("aws_secret_access_key"),
        ) {
            (Some(id), Some(secret)) => {
                Ok(Some(Credentials { id, secret, token: find("aws_session_token") }))
            }
            (None, None) => Ok(None),
            _ => Err("AWS's access key ID and secret access key must be set together"),
        };
        let (credentials, advice) = match keys(&|key| variable(&key.to_ascii_uppercase()))? {
            Some(keys) => (Some(keys), "the key in AWS_ACCESS_KEY_ID was used".to_owned()),
            None if profile.is_empty() && name != "default" => {
                return Err(format!(
                    "AWS_PROFILE is `{name}`, and AWS's files have no such profile"
                ));
            }
            None => match keys(&in_profile)? {
                Some(keys) => (Some(keys), format!("the key of the AWS profile `{name}` was used")),
                None => (None, NO_KEY.to_owned()),
            },
        };
        let services = in_profile("services").unwrap_or_default();
        let services = section(config, &format!("services {services}"));
        let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
        let endpoint = variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"));
        Ok(Self {
            credentials,
            advice,
            region: region.or_else(|| in_profile("region")).unwrap_or_else(|| "us-east-1".into()),
            endpoint: endpoint
                .or_else(|| services.get("s3.endpoint_url").cloned())
                .or_else(|| in_profile("endpoint_url")),
        })
    }
}

const NO_KEY: &str = "no key was found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                      as `aws configure export-credentials --format env` does for a role or SSO";

/// The settings under `[title]`. One that is indented under `s3 =` is called `s3.NAME`.
fn section(text: &str, title: &str) -> Section {
    let (mut settings, mut is_inside, mut parent) = (Section::new(), false, None);
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some((name, _)) = line.trim().strip_prefix('[').and_then(|rest| rest.split_once(']'))
        {
            (is_inside, parent) = (name.split_whitespace().eq(title.split(' ')), None);
        } else if let Some((key, value)) = line.split_once('=').filter(|_| is_inside) {
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim().to_owned());
            parent = parent.filter(|_| line.starts_with([' ', '\t']));
            match &parent {
                Some(parent) => drop(settings.insert(format!("{parent}.{key}"), value)),
                None if value.is_empty() => parent = Some(key),
                None => drop(settings.insert(key, value)),
            }
        }
    }
    settings
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = "[default]\r\nregion = eu-west-1\r\n\r\n[profile  ci] # ours\r\nservices = own\r\n\
        s3 =\r\n  region = none\r\nRegion=garage\r\n[services own]\r\ns3 =\r\n  endpoint_url = http://s3.test\r\n";
    const CREDENTIALS: &str =
        "; keys\n[ci]\naws_access_key_id = ID\naws_secret_access_key = a/b=\n";

    fn account(variables: &[(&str, &str)]) -> Result<Account, String> {
        let find = |name: &str| Some(variables.iter().find(|each| each.0 == name)?.1.to_owned());
        Account::from(&find, CONFIG, CREDENTIALS)
    }

    #[test]
    fn variables_win_over_the_profile() {
        let plain = account(&[]).unwrap();
        assert_eq!((plain.credentials.is_none(), &*plain.region), (true, "eu-west-1"));

        let ci = account(&[("AWS_PROFILE", "ci")]).unwrap();
        assert_eq!((&*ci.region, ci.endpoint.as_deref()), ("garage", Some("http://s3.test")));
        assert_eq!(ci.credentials.unwrap().secret, "a/b=");

        let keys =
            [("AWS_ACCESS_KEY_ID", "A"), ("AWS_SECRET_ACCESS_KEY", "B"), ("AWS_PROFILE", "ci")];
        assert_eq!(account(&keys).unwrap().credentials.unwrap().secret, "B");
        assert!(account(&keys[1..]).is_err());
        assert!(account(&[("AWS_PROFILE", "other")]).is_err());
    }
}

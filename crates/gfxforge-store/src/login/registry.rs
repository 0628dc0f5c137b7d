//! Answers a registry's challenges, with a password or with a token from the service that it names.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use serde_json::Value;

use super::docker::{self, Login};
use crate::signing::to_base64;
use crate::web::{Body, Client, Request, Response, Url, query};
use crate::{Error, Result};

pub(crate) struct Session {
    pub client: Client,
    registry: Url,
    repository: String,
    login: OnceLock<Result<Login, String>>,
    /// The latest `Authorization` for each set of actions.
    granted: Mutex<BTreeMap<&'static str, String>>,
}

impl Session {
    pub(crate) fn new(client: Client, registry: Url, repository: String) -> Self {
        Self { client, registry, repository, login: OnceLock::new(), granted: Mutex::default() }
    }

    /// Sends `request`, and logs in if it must. That also renews a token that has expired.
    pub(crate) fn send(&self, request: &Request<'_>) -> Result<Response> {
        if !request.url.is_same_server(&self.registry) {
            return self.client.send(request);
        }
        let actions = match request.method {
            "GET" => "pull",
            "DELETE" => "pull,delete",
            _ => "pull,push",
        };
        let send = |authorization: Option<String>| {
            let mut request = request.clone();
            request.headers.extend(authorization.map(|value| ("authorization", value)));
            self.client.send(&request)
        };
        let granted = || self.granted.lock().unwrap_or_else(PoisonError::into_inner);
        let known = granted().get(actions).cloned();
        let response = send(known)?;
        if response.status != 401 || !response.url.is_same_server(&self.registry) {
            return Ok(response);
        }
        let Some(authorization) = self.answer(&response, actions)? else { return Ok(response) };
        self.client.conceal(authorization.split_once(' ').map_or("", |(_, secret)| secret));
        granted().insert(actions, authorization.clone());
        send(Some(authorization))
    }

    /// The error for an answer that was not hoped for.
    pub(crate) fn refusal(&self, response: &Response) -> Error {
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let detail = ["code", "message"].map(|key| body["errors"][0][key].as_str());
        let detail = detail.into_iter().flatten().collect::<Vec<_>>().join(": ");
        let login = match self.login.get() {
            Some(Ok(_)) => &format!("Docker's login for {} was used", self.registry.host),
            Some(Err(reason)) => reason,
            None => "it asked for no login",
        };
        self.client.refusal(response, &detail, login)
    }

    fn answer(&self, response: &Response, actions: &str) -> Result<Option<String>> {
        let login = self.login.get_or_init(|| docker::find(&self.registry.host)).as_ref().ok();
        let basic = login.and_then(|login| {
            let Login::Password { user, password } = login else { return None };
            let encoded = to_base64(format!("{user}:{password}").as_bytes());
            [password, &encoded].iter().for_each(|secret| self.client.conceal(secret));
            Some(format!("Basic {encoded}"))
        });
        let Some(challenge) = response.headers("www-authenticate").find_map(bearer) else {
            return Ok(basic);
        };
        let realm = Url::parse(challenge.get("realm").map_or("", |realm| realm))
            .map_err(|reason| self.client.error(format!("its login address is bad: {reason}")))?;
        if realm.scheme != "https" && self.registry.scheme == "https" {
            return Err(self.client.error("it asks for the login to be sent without TLS"));
        }
        let own_scope = format!("repository:{}:{actions}", self.repository);
        let scope = challenge.get("scope").unwrap_or(&own_scope);
        let mut pairs: Vec<_> =
            challenge.get("service").map(|s| ("service", &**s)).into_iter().collect();
        let request = if let Some(Login::Identity(token)) = login {
            self.client.conceal(token);
            pairs.extend([("grant_type", "refresh_token"), ("refresh_token", token)]);
            pairs.extend([("client_id", "gfxforge"), ("scope", scope)]);
            Request { body: Body::Form(query(&pairs)), ..Request::new("POST", realm) }
        } else {
            pairs.extend(scope.split(' ').map(|each| ("scope", each)));
            let mut request = Request::new("GET", realm.with_query(&query(&pairs)));
            request.headers.extend(basic.map(|value| ("authorization", value)));
            request
        };
        let response = self.client.send(&request)?;
        if !response.is_ok() {
            return Err(self.refusal(&response));
        }
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let token = body["token"].as_str().or(body["access_token"].as_str());
        let token = token.ok_or_else(|| self.client.error("its login service gave no token"))?;
        Ok(Some(format!("Bearer {token}")))
    }
}

/// The parameters of a challenge such as `Bearer realm="…",scope="repository:a:pull,push"`.
fn bearer(header: &str) -> Option<BTreeMap<String, String>> {
    let (_, mut rest) = header.split_once(' ').filter(|(s, _)| s.eq_ignore_ascii_case("bearer"))?;
    let mut parameters = BTreeMap::new();
    while let Some((name, after)) = rest.split_once('=') {
        let (value, after) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_once(',').unwrap_or((after, "")),
        };
        parameters.insert(name.trim_matches([',', ' ']).to_ascii_lowercase(), value.to_owned());
        rest = after;
    }
    Some(parameters)
}

//! AWS's Signature Version 4, for S3. Curl has its own only from 7.75, and a sound one much later.

use sha2::{Digest, Sha256};

use super::aws::Credentials;
use crate::web::Request;
use crate::{calendar, digest_bytes};

/// Signs `request` with all its headers. Its path and query must be escaped, and the query sorted.
pub(crate) fn sign(
    request: &mut Request<'_>,
    payload_sha256: &str,
    credentials: &Credentials,
    region: &str,
    now: u64,
) {
    let time = calendar::utc_text(now).replace(['-', ':'], "");
    let scope = [&time[..8], region, "s3", "aws4_request"];
    let headers = &mut request.headers;
    headers.push(("host", request.url.host.clone()));
    headers.push(("x-amz-content-sha256", payload_sha256.to_owned()));
    headers.push(("x-amz-date", time.clone()));
    headers.extend(credentials.token.clone().map(|token| ("x-amz-security-token", token)));
    headers.sort();
    let names = headers.iter().map(|header| header.0).collect::<Vec<_>>().join(";");
    let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let url = &request.url;
    let canonical = [request.method, &url.path, &url.query, &lines, &names, payload_sha256];
    let (path, digest) = (scope.join("/"), digest_bytes(canonical.join("\n")));
    let key = scope.into_iter().fold(format!("AWS4{}", credentials.secret).into_bytes(), hmac);
    let signature = hex::encode(hmac(key, &format!("AWS4-HMAC-SHA256\n{time}\n{path}\n{digest}")));
    let id = &credentials.id;
    headers.push((
        "authorization",
        format!(
            "AWS4-HMAC-SHA256 Credential={id}/{path},SignedHeaders={names},Signature={signature}"
        ),
    ));
}

/// RFC 2104.
fn hmac(mut key: Vec<u8>, message: &str) -> Vec<u8> {
    const BLOCK: usize = 64;
    if key.len() > BLOCK {
        key = Sha256::digest(key).to_vec();
    }
    key.resize(BLOCK, 0);
    let hash = |pad: u8, text: &[u8]| {
        let padded: Vec<u8> = key.iter().map(|byte| byte ^ pad).collect();
        Sha256::digest([&padded, text].concat()).to_vec()
    };
    hash(0x5c, &hash(0x36, message.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::web::{Url, query};

    #[test]
    fn gives_the_signature_of_the_listing_in_the_s3_manual() {
        let url = Url::parse("https://examplebucket.s3.amazonaws.com/").unwrap();
        let url = url.with_query(&query(&[("prefix", "J"), ("max-keys", "2")]));
        let mut request = Request::new("GET", url);
        let credentials = Credentials {
            id: "EXAMPLE".into(),
            secret: "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".into(),
            token: None,
        };
        sign(&mut request, &digest_bytes(""), &credentials, "us-east-1", 1_369_353_600);
        let signature = "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7";
        assert!(request.headers.last().unwrap().1.ends_with(signature));
    }

    #[test]
    fn a_key_longer_than_a_block_gives_the_digest_of_rfc_4231() {
        let digest =
            hmac(vec![0xaa; 131], "Test Using Larger Than Block-Size Key - Hash Key First");
        assert!(hex::encode(digest).starts_with("60e431591ee0b67f0d8a26aacbf5b77f"));
    }
}

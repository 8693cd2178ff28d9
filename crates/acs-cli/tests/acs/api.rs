//! Calling the operator API.

use acs_client::transport::BlockingHttp;
use serde_json::Value;
use ureq::http::{Request, Response};

use crate::office::Office;

pub(crate) struct Api {
    /// The server's URL, with no path.
    pub(crate) origin: String,
    pub(crate) authorization: String,
}

impl Office {
    pub(crate) fn api(&self, token: &str) -> Api {
        Api::new(self.server.url.trim_end_matches("/acs"), token)
    }
}

impl Api {
    pub(crate) fn new(origin: &str, token: &str) -> Self {
        Self { origin: origin.to_owned(), authorization: format!("Bearer {token}") }
    }

    /// What a route gives. It must succeed.
    pub(crate) fn get(&self, route: &str) -> Value {
        let (status, body) = self.send("GET", route, "");
        assert_eq!(status, 200, "{route}: {body}");
        body
    }

    pub(crate) fn send(&self, method: &str, route: &str, body: &str) -> (u16, Value) {
        let headers = [("authorization", self.authorization.as_str())];
        let response = self.raw(method, &format!("/operator/v1{route}"), &headers, body);
        (response.status().as_u16(), serde_json::from_str(response.body()).unwrap())
    }

    pub(crate) fn raw(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Response<String> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let http = ureq::Agent::from(BlockingHttp::new(&self.origin).unwrap());
        let response = http.run(request.body(body.to_owned()).unwrap()).unwrap();
        response.map(|mut body| body.read_to_string().unwrap())
    }

    /// Every line that a search finds, page after page.
    pub(crate) fn search(&self, query: &str) -> Vec<Value> {
        let (mut before, mut lines) = (Some(i64::MAX), Vec::new());
        while let Some(number) = before {
            let page = self.get(&format!("/records?{query}&before={number}"));
            lines.extend(page["records"].as_array().unwrap().iter().cloned());
            before = page["next"].as_i64();
        }
        lines
    }
}

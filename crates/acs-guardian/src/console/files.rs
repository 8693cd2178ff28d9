//! The files of `web/`, as they are written.

macro_rules! embedded {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("web/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embedded![
    "icon.svg",
    "index.html",
    "lib/api.js",
    "lib/credentials.js",
    "lib/dom.js",
    "lib/format.js",
    "lib/lines.js",
    "lib/places.js",
    "lib/polling.js",
    "lib/text.js",
    "lib/types.js",
    "main.js",
    "pages/approvals.js",
    "pages/decisions.js",
    "pages/session.js",
    "pages/sessions.js",
    "pages/sign-in.js",
    "parts/agbom.js",
    "parts/answer.js",
    "parts/chart.js",
    "parts/dialog.js",
    "parts/dossier.js",
    "parts/feed.js",
    "parts/filters.js",
    "parts/frame.js",
    "parts/halts.js",
    "parts/icons.js",
    "parts/lineage.js",
    "parts/listing.js",
    "parts/payload.js",
    "parts/pieces.js",
    "parts/record.js",
    "parts/theme.js",
    "parts/timeline.js",
    "parts/verification.js",
    "styles/controls.css",
    "styles/frame.css",
    "styles/lists.css",
    "styles/pictures.css",
    "styles/theme.css",
];

/// A file's media type and its text.
pub(super) fn find(name: &str) -> Option<(&'static str, &'static str)> {
    let (_, text) = FILES.iter().find(|(known, _)| *known == name)?;
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    Some((kind, text))
}

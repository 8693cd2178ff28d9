//! One HTTP connection, and how long its peer may take over each part.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{Method, Request};
use axum::response::Response;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use prometheus_client::metrics::gauge::Gauge;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt as _};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

use super::http::{MESSAGE_PATHS, message};
use super::seats::{Revoked, Seat};
use super::tls::Tls;
use crate::Guardian;
use crate::metrics::CutOff;

/// The most that a connection reads ahead, and so the largest header.
const BUFFER_BYTES: usize = 64 << 10;
/// How long a connection that is asked to leave gets to finish its request.
const GRACE: Duration = Duration::from_secs(10);
/// How long a peer gets to read why its TLS handshake failed.
const LINGER: Duration = Duration::from_secs(1);

/// What a listener serves.
#[derive(Clone)]
pub(super) struct Site {
    pub(super) guardian: Guardian,
    pub(super) routes: Router,
    /// Whether `routes` take messages, which can then be answered without the cost of routing.
    pub(super) takes_steps: bool,
    pub(super) tls: Option<Tls>,
}

/// Among a request's extensions if it came over the Guardian's own TLS.
#[derive(Clone, Copy)]
pub(super) struct OverTls;

/// Among a request's extensions while its connection has proved nothing.
#[derive(Clone)]
pub(super) struct Stranger(pub(super) Arc<Seat>);

struct Counted(Gauge);

type Responding = Pin<Box<dyn Future<Output = Result<Response, Infallible>> + Send>>;

impl Site {
    pub(super) async fn serve(
        self,
        stream: TcpStream,
        peer: SocketAddr,
        seat: Seat,
        mut revoked: Revoked,
    ) {
        let (metrics, limits) = (&self.guardian.0.metrics, &self.guardian.0.settings.limits);
        let _counted = Counted::in_gauge(&metrics.connections);
        // Without it an answer is only slower.
        stream.set_nodelay(true).ok();
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(limits.read_timeout()));
        let mut stream = pin!(stream);
        let Some(tls) = &self.tls else { return self.converse(stream, peer, seat, revoked).await };

        // The handshake's state is large, and a plain connection should not carry it.
        let secure = Box::pin(async {
            let handshake = tls.acceptor().accept(&mut stream).into_fallible();
            let outcome = tokio::select! {
                _ = &mut revoked => return,
                outcome = timeout(limits.read_timeout(), handshake) => outcome,
            };
            match outcome {
                Ok(Ok(stream)) => {
                    if stream.get_ref().1.peer_certificates().is_some() {
                        seat.make_known(metrics);
                    }
                    self.converse(stream, peer, seat, revoked).await;
                }
                // A load balancer's check connects and hangs up.
                Ok(Err((cause, _))) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {}
                Ok(Err((cause, stream))) => {
                    metrics.cut_off(CutOff::TlsHandshake, &format_args!("{peer}: {cause}"));
                    timeout(LINGER, linger(stream)).await.ok();
                }
                Err(_) => {
                    metrics.cut_off(CutOff::TooSlow, &format_args!("{peer}: no TLS handshake"));
                }
            }
        });
        secure.await;
    }

    async fn converse(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        peer: SocketAddr,
        seat: Seat,
        revoked: Revoked,
    ) {
        let (metrics, limits) = (&self.guardian.0.metrics, &self.guardian.0.settings.limits);
        let routes = TowerToHyperService::new(self.routes.clone());
        let (seat, has_asked) = (Arc::new(seat), AtomicBool::new(false));
        let service = service_fn(|mut request: Request<Incoming>| -> Responding {
            has_asked.store(true, Ordering::Relaxed);
            if self.tls.is_some() {
                request.extensions_mut().insert(OverTls);
            }
            if !seat.is_known() {
                request.extensions_mut().insert(Stranger(Arc::clone(&seat)));
            }
            if self.takes_steps
                && request.method() == Method::POST
                && MESSAGE_PATHS.contains(&request.uri().path())
            {
                let guardian = State(self.guardian.clone());
                return Box::pin(
                    async move { Ok(message(guardian, request.map(Body::new)).await) },
                );
            }
            Box::pin(routes.call(request))
        });
        // hyper's header timeout begins when the last answer ends, so it is the idle timeout too.
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(Duration::from_millis(limits.idle_timeout_ms.into()))
            .max_buf_size(BUFFER_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        let mut connection = pin!(connection);
        let silence = async {
            sleep(limits.read_timeout()).await;
            if has_asked.load(Ordering::Relaxed) {
                std::future::pending::<()>().await;
            }
        };
        tokio::select! {
            biased;
            // A peer that hangs up or idles has broken nothing.
            _ = &mut connection => {}
            displaced = revoked => {
                if displaced.is_err() || seat.is_worth_waiting_for() {
                    connection.as_mut().graceful_shutdown();
                    timeout(GRACE, connection).await.ok();
                }
            }
            () = silence => metrics.cut_off(CutOff::TooSlow, &format_args!("{peer}: no request")),
        }
    }
}

/// Closing on unread input resets the connection, and the peer would lose the TLS alert.
async fn linger(mut stream: impl AsyncRead + AsyncWrite + Unpin) -> std::io::Result<u64> {
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

impl Counted {
    fn in_gauge(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

"""Receives OTLP over gRPC or HTTP with mutual TLS, and appends each request to a file as JSON.

It decodes with OpenTelemetry's own Python messages, which share no code with ours.
"""

import argparse
import json
import ssl
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    DESCRIPTOR,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)


def keep(folder: Path, body: bytes) -> bytes:
    request = MessageToDict(ExportTraceServiceRequest.FromString(body))
    with (folder / "requests.jsonl").open("a", encoding="utf-8") as file:
        print(json.dumps(request), file=file)
    return ExportTraceServiceResponse().SerializeToString()


def serve_grpc(address: str, folder: Path) -> None:
    def export(body: bytes, _context: grpc.ServicerContext) -> bytes:
        return keep(folder, body)

    service = grpc.method_handlers_generic_handler(
        DESCRIPTOR.services_by_name["TraceService"].full_name,
        {"Export": grpc.unary_unary_rpc_method_handler(export)},
    )
    server = grpc.server(ThreadPoolExecutor(1), [service])
    pair = (folder / "key.pem").read_bytes(), (folder / "certificate.pem").read_bytes()
    credentials = grpc.ssl_server_credentials([pair], pair[1], require_client_auth=True)
    server.add_secure_port(address, credentials)
    server.start()
    server.wait_for_termination()


def serve_http(address: str, folder: Path) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            answer = keep(folder, self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    host, port = address.split(":")
    server = HTTPServer((host, int(port)), Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
    tls.load_verify_locations(folder / "certificate.pem")
    tls.verify_mode = ssl.CERT_REQUIRED
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol", choices=["grpc", "http/protobuf"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--listen", required=True)
    arguments = parser.parse_args()
    serve = serve_grpc if arguments.protocol == "grpc" else serve_http
    serve(arguments.listen, arguments.folder)

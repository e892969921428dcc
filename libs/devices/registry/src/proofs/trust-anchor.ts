// Node opens OpenSSL's validation of certification paths only to TLS. So a chain is presented, as a client would
// present it, to a TLS server in memory that trusts one CA, and the handshake is dropped once OpenSSL has checked it.
import type { X509Certificate } from 'node:crypto';
import { Duplex } from 'node:stream';
import { createSecureContext, TLSSocket, type SecureContext } from 'node:tls';
import { getOrAdd } from '#core/base';

/** With an anonymous cipher the server needs no key. Nothing is ever encrypted with it. */
const CIPHER = { name: 'AECDH-AES128-SHA:@SECLEVEL=0', id: [0xc0, 0x18] };
const TLS_1_2 = [3, 3];
const SUPPORTED_GROUPS = [0, 10];
const X25519 = [0, 29];
const HANDSHAKE = 22;
const MAX_RECORD_BYTES = 16_384;
const MESSAGE = { clientHello: 1, certificate: 11 };

/** Where Node's own TLS code reads the result. */
type VerifyingSocket = TLSSocket & { readonly ssl: { verifyError(): Error | null } };

/** A CA, under which OpenSSL checks signatures, dates, path lengths, name constraints, usages and critical extensions. */
export class TrustAnchor {
  readonly #context: SecureContext;
  /** A live connection is checked again at each change of the registry, with the chain that it came with. */
  readonly #faults = new WeakMap<readonly X509Certificate[], Promise<string | undefined>>();

  constructor(readonly certificate: X509Certificate) {
    const options = { ca: certificate.toString(), allowPartialTrustChain: true, ciphers: CIPHER.name };
    this.#context = createSecureContext({ ...options, minVersion: 'TLSv1.2', maxVersion: 'TLSv1.2' });
  }

  /** Why the chain is no client's under this CA, in OpenSSL's words. The client's own certificate comes first. */
  faultOf(chain: readonly X509Certificate[]): Promise<string | undefined> {
    return getOrAdd(this.#faults, chain, () => this.#present(chain));
  }

  async #present(chain: readonly X509Certificate[]): Promise<string | undefined> {
    const wire = new Duplex({ read() {}, write: (_bytes, _encoding, done) => done() });
    // OpenSSL asks for a certificate under an anonymous cipher only if one is required.
    const options = { isServer: true, secureContext: this.#context, requestCert: true, rejectUnauthorized: true };
    const server = new TLSSocket(wire, options) as VerifyingSocket;
    server.on('error', () => {});
    try {
      // The server listens first, and has read the bytes by the time that this listener hears of them.
      return await new Promise((resolve) => {
        wire.once('data', () => resolve(faultIn(server)));
        wire.push(Buffer.concat([CLIENT_HELLO, certificateMessage(chain)].flatMap(recordsOf)));
      });
    } finally {
      server.destroy();
    }
  }
}

/** OpenSSL keeps a client's certificate once it has checked the chain. Asked before that, Node 20 crashes. */
const faultIn = (server: VerifyingSocket) =>
  server.getPeerCertificate()?.raw ? server.ssl.verifyError()?.message : 'the chain cannot be read';

function withLength(lengthBytes: number, ...parts: readonly Buffer[]): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(lengthBytes), ...parts]);
  bytes.writeUIntBE(bytes.length - lengthBytes, 0, lengthBytes);
  return bytes;
}

const message = (type: number, ...parts: Buffer[]) => Buffer.concat([Buffer.of(type), withLength(3, ...parts)]);

/** The version, a random number, no session, one cipher, no compression, and one curve. */
const CLIENT_HELLO = message(
  MESSAGE.clientHello,
  Buffer.from(TLS_1_2),
  Buffer.alloc(32),
  withLength(1),
  withLength(2, Buffer.from(CIPHER.id)),
  withLength(1, Buffer.of(0)),
  withLength(2, Buffer.from(SUPPORTED_GROUPS), withLength(2, withLength(2, Buffer.from(X25519)))),
);

const certificateMessage = (chain: readonly X509Certificate[]) =>
  message(MESSAGE.certificate, withLength(3, ...chain.map(({ raw }) => withLength(3, raw))));

function recordsOf(bytes: Buffer): Buffer[] {
  const records = [];
  for (let at = 0; at < bytes.length; at += MAX_RECORD_BYTES)
    records.push(Buffer.of(HANDSHAKE, ...TLS_1_2), withLength(2, bytes.subarray(at, at + MAX_RECORD_BYTES)));
  return records;
}

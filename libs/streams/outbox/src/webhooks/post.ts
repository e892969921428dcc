import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { WebhookTarget } from '#core/api';
import { must } from '#core/base';

export const ANSWER_MS = 15_000;
const MOST_TEXT_LENGTH = 4096;
/** These are about the hub's key, the address or the moment, and say nothing about an item. */
const NOT_ABOUT_ITEMS = [401, 403, 404, 408, 429];

export const blamesItems = (status: number): boolean =>
  status >= 400 && status < 500 && !NOT_ABOUT_ITEMS.includes(status);

export interface Post extends WebhookTarget {
  /** The guard has let these through. */
  readonly addresses: LookupAddress[];
  readonly requestId: string;
  readonly contentType: string | undefined;
  readonly body: Buffer | string;
}

export interface Reply {
  readonly status: number;
  /** This is the start of the body, as far as it comes in time. It never rejects. */
  readonly text: Promise<string>;
}

/** It follows no redirect, which could lead anywhere. */
export async function post({ url, headers, addresses, requestId, contentType, body }: Post): Promise<Reply> {
  const outgoing = (new URL(url).protocol === 'https:' ? https : http).request(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': contentType, 'idempotency-key': requestId },
    lookup: (_host, _options, found) => found(null, addresses),
  });
  const deadline = setTimeout(
    () => outgoing.destroy(new Error(`No answer came within ${ANSWER_MS / 1000} s.`)),
    ANSWER_MS,
  );
  outgoing.on('close', () => clearTimeout(deadline)).on('error', () => {});
  const [answer] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
  return { status: must(answer.statusCode, 'an answer has a status'), text: startOf(answer) };
}

function startOf(answer: IncomingMessage): Promise<string> {
  let text = '';
  answer.setEncoding('utf8').on('error', () => {});
  answer.on('data', (more: string) => (text += more.slice(0, MOST_TEXT_LENGTH - text.length)));
  return new Promise((resolve) => answer.on('close', () => resolve(text)));
}

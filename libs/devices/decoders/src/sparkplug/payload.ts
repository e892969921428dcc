// The payload of Eclipse Sparkplug 3.0, chapter 6.
import { unzipSync, inflateRawSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { errorText } from '#core/base';
import { DecodeError } from '../decoding/reading.js';

const scalars = (first: number) =>
  ['uint32 int', 'uint64 long', 'float float', 'double double', 'bool boolean', 'string string']
    .map((field, index) => `optional ${field}Value = ${first + index};`)
    .join(' ');

/** It has the members that are read or written here. */
const SCHEMA = `syntax = "proto2";
  message Payload {
    optional uint64 timestamp = 1; repeated Metric metrics = 2; optional uint64 seq = 3;
    optional string uuid = 4; optional bytes body = 5;
  }
  message Metric {
    optional string name = 1; optional uint64 alias = 2; optional uint64 timestamp = 3; optional uint32 datatype = 4;
    optional bool isNull = 7; optional PropertySet properties = 9; ${scalars(10)}
    optional bytes bytesValue = 16; optional DataSet dataSet = 17; optional Template template = 18;
  }
  message PropertySet { repeated string keys = 1; repeated PropertyValue values = 2; }
  message PropertyValue { ${scalars(3)} }
  message DataSet { repeated string columns = 2; repeated uint32 types = 3; repeated Row rows = 4; }
  message Row { repeated Cell cells = 1; }
  message Cell { ${scalars(1)} }
  message Template { repeated Metric metrics = 2; optional bool isDefinition = 5; }`;

const PAYLOAD = protobuf.parse(SCHEMA).root.lookupType('Payload');
const COMPRESSED = 'SPBV1.0_COMPRESSED';
const LARGEST_UNPACKED_BYTES = 4 * 1024 * 1024;

/** A number of 64 bits is its digits. */
export interface Scalar {
  readonly intValue?: number;
  readonly longValue?: string;
  readonly floatValue?: number;
  readonly doubleValue?: number;
  readonly booleanValue?: boolean;
  readonly stringValue?: string;
}

export interface Metric extends Scalar {
  readonly name?: string;
  readonly alias?: string;
  readonly timestamp?: string;
  readonly datatype?: number;
  readonly isNull?: boolean;
  readonly properties?: { readonly keys?: readonly string[]; readonly values?: readonly Scalar[] };
  readonly bytesValue?: Buffer;
  readonly dataSet?: {
    readonly columns?: readonly string[];
    readonly types?: readonly number[];
    readonly rows?: readonly { readonly cells?: readonly Scalar[] }[];
  };
  readonly template?: { readonly metrics?: readonly Metric[]; readonly isDefinition?: boolean };
}

export interface Payload {
  readonly timestamp?: string;
  readonly metrics?: readonly Metric[];
  readonly seq?: string;
  readonly uuid?: string;
  readonly body?: Buffer;
}

const parse = (bytes: Buffer) => PAYLOAD.toObject(PAYLOAD.decode(bytes), { longs: String }) as Payload;

export function readPayload(bytes: Buffer): Payload {
  try {
    const payload = parse(bytes);
    if (payload.uuid !== COMPRESSED || !payload.body) return payload;
    // The first byte tells gzip and zlib, which clients send, from the bare DEFLATE that the name promises.
    const unpack = [0x1f, 0x78].includes(payload.body[0] ?? 0) ? unzipSync : inflateRawSync;
    return parse(unpack(payload.body, { maxOutputLength: LARGEST_UNPACKED_BYTES }));
  } catch (error) {
    throw new DecodeError(`It is no Sparkplug B payload: ${errorText(error)}.`);
  }
}

export const writePayload = (payload: Payload): Buffer =>
  Buffer.from(PAYLOAD.encode(PAYLOAD.fromObject(payload)).finish());

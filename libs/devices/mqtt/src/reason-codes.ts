// How the hub says no. MQTT 3.1.1 has codes for CONNACK alone.
import type { DisconnectCode } from '#core/api';

export const REFUSALS = {
  badClientId: { returnCode: 2, reasonCode: 0x85 },
  unavailable: { returnCode: 3, reasonCode: 0x88 },
  overLimit: { returnCode: 3, reasonCode: 0x97 },
  notAuthorized: { returnCode: 5, reasonCode: 0x87 },
  badAuthenticationMethod: { returnCode: 5, reasonCode: 0x8c },
} as const;

/** Where none is given, the device has ended the connection itself. */
export const DISCONNECT_CODES: Partial<Record<DisconnectCode, number>> = {
  'keep-alive': 0x8d,
  replaced: 0x8e,
  unauthorized: 0x87,
  'token-expired': 0xa0,
  protocol: 0x82,
  'foreign-topic': 0x87,
  'too-large': 0x95,
  'invalid-event': 0x99,
  'over-limit': 0x97,
  'hub-unavailable': 0x8b,
};

export const PUBACK_CODES: Partial<Record<DisconnectCode, number>> = {
  'foreign-topic': 0x87,
  protocol: 0x90,
  'too-large': 0x97,
  'over-limit': 0x97,
  'invalid-event': 0x99,
};

export const DISCONNECT_WITH_WILL = 0x04;
export const REFUSED_FILTER = { 4: 0x80, 5: 0x87 };
export const FILTER_REFUSALS = { notAuthorized: 0x87, invalid: 0x8f, overLimit: 0x97 };
export const NO_SUBSCRIPTION = 0x11;

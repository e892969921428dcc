import { z } from 'zod';
import { invalidQuery } from './model.js';

/** This is where a page begins. */
export interface Place {
  /** This is how many rows come before it. */
  readonly position: number;
  /** These are the sort values of the row before it. With them, a page costs the same wherever it lies. */
  readonly after?: readonly (string | null)[];
}

const Token = z.strictObject({ position: z.int().nonnegative(), after: z.array(z.string().nullable()).optional() });

/** Excel refuses an address of more than 2,048 characters. */
const MAX_TOKEN_LENGTH = 1000;

export function encodePlace(place: Place): string {
  const token = Buffer.from(JSON.stringify(place)).toString('base64url');
  return token.length <= MAX_TOKEN_LENGTH ? token : encodePlace({ position: place.position });
}

export function decodePlace(token: string): Place {
  try {
    return Token.parse(JSON.parse(Buffer.from(token, 'base64url').toString()));
  } catch {
    throw foreignToken();
  }
}

export const foreignToken = () => invalidQuery('$skiptoken is not from this query.', 'Follow the next link as it is.');

import { z } from 'zod';

const text = z
  .string('Expected text. Put a number in quotes')
  .regex(/^[^\p{Cc}\p{Cs}]{1,256}$/u, 'Expected 1 to 256 characters, and no control character');

/** What firmware that cannot be changed signs in with over MQTT. */
export const UserName = text.describe('The user name that goes with its password. Its own name by default.');
export const Password = text.describe(
  "It is stored as a hash. A hash from Mosquitto's password file is taken as it is.",
);

/** It names who speaks for a device that has no connection of its own. */
export const Gateway = z
  .string()
  .regex(/^(policy\/[\w-]{1,64}|[A-Za-z0-9\-.%_*?!(),:=@$']{1,128})$/, "Expected a device's id, or policy/NAME");

export const gatewayOfPolicy = (policy: string): string => `policy/${policy}`;

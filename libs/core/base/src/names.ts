import { z } from 'zod';

/** This is the name of a policy, stream, group or processor: safe in a URL, a topic name and a connection string. */
export const ResourceName = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, 'Use up to 64 letters, digits, "-" and "_", starting with a letter or digit');

export const DefinitionName = z
  .string()
  .normalize()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _-]{0,127}(?<! )$/u,
    'Use up to 128 letters, digits, spaces, "-" and "_", starting with a letter or digit',
  );

/** This is how users refer to a stream: by its own name, or by its definition's. */
export const StreamName = z
  .string()
  .normalize()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,127}$/u, 'Expected the name of a stream or a definition');

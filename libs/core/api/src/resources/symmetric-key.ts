import { z } from 'zod';

export const SymmetricKey = z.base64({ error: 'Expected a key in base64', abort: true }).refine((key) => {
  const bytes = Math.floor((key.replace(/=+$/, '').length * 3) / 4);
  return bytes >= 16 && bytes <= 64;
}, 'Expected a key of 16 to 64 bytes');

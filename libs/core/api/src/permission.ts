import { z } from 'zod';

export const Permission = z.enum([
  'RegistryRead',
  'RegistryWrite',
  'ServiceConnect',
  'DeviceConnect',
  'DataRead',
  'DataWrite',
  'Manage',
  'ReadAll',
]);
export type Permission = z.output<typeof Permission>;

import { once } from 'node:events';
import type { ListenOptions, Server } from 'node:net';
import { errorText, TidegateError } from '#core/base';
import { variableName, type Settings } from '#platform/settings';

type PortSetting = Extract<keyof Settings, `${string}Port`>;

/** Listens on the port of a setting, and names that setting if it cannot. */
export async function listen(
  server: Server,
  settings: Settings,
  setting: PortSetting,
  options: ListenOptions = {},
): Promise<void> {
  const port = settings[setting];
  try {
    await once(server.listen({ port, backlog: 4096, ...options }), 'listening');
  } catch (error) {
    throw new TidegateError(
      'port.conflict',
      `Cannot listen on port ${port}: ${errorText(error)}.`,
      `See ${variableName(setting)}.`,
    );
  }
}

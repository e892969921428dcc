import { useEffect, useEffectEvent, useState } from 'react';
import { commandFilters, readingTopic, TWIN_FILTERS, TWIN_REQUEST, twinReplies, type Identity } from '#core/api';
import { hub } from '../../api/client';

const SEND_EVERY_MS = 1000;

interface Run {
  readonly device: Identity;
  readonly takesCommands: boolean;
}

export type Simulator = ReturnType<typeof useSimulator>;

/** This device in the page connects as a real one would, sends a reading a second, and has a fan. */
export function useSimulator(deviceId: string) {
  const [running, setRunning] = useState<Run>();
  const [reading, setReading] = useState(20);
  const [isFanOn, setFanOn] = useState(false);
  const [error, setError] = useState<Error>();
  const current = useEffectEvent(() => ({ reading, fan: isFanOn ? 'on' : 'off' }));

  useEffect(() => {
    if (!running) return;
    const { device, takesCommands } = running;
    const stopped = new AbortController();
    const fail = (error: Error) => stopped.signal.aborted || (setError(error), setRunning(undefined));
    const run = async () => {
      const { default: mqtt } = await import('mqtt');
      if (stopped.signal.aborted) return;
      const client = mqtt.connect(`${location.origin.replace('http', 'ws')}/$iothub/websocket`, {
        protocolVersion: 5,
        clientId: deviceId,
        username: deviceId,
        password: device.authentication.symmetricKey.primaryKey ?? undefined,
        reconnectPeriod: 0,
        // Its other timers need a worker, which the content security policy forbids.
        timerVariant: 'native',
        // A hidden tab's timers may fire only once a minute.
        keepalive: 180,
      });
      let index = 0;
      const send = () => {
        const event = { DeviceId: deviceId, Index: index++, Data: current().reading, Date: new Date() };
        client.publish(readingTopic(device), JSON.stringify(event), { qos: 1 });
      };
      const timer = setInterval(send, SEND_EVERY_MS);
      stopped.signal.addEventListener('abort', () => (clearInterval(timer), client.end()));
      client
        .on('error', fail)
        .on('disconnect', ({ properties }) => (fail(new Error(properties?.reasonString)), stopped.abort()))
        .on('close', () => fail(new Error('Its connection ended.')))
        .on('message', (topic, body) => {
          const [, call] = /^\$iothub\/methods\/POST\/.*(\?.*)/.exec(topic) ?? [];
          if (call) client.publish(`$iothub/methods/res/200/${call}`, JSON.stringify(current()));
          else if (topic.startsWith('$iothub/twin/'))
            for (const reply of twinReplies(topic, body.toString())) client.publish(...reply);
          else if (/^SWITCH-(ON|OFF)$/.test(body.toString())) setFanOn(body.toString() === 'SWITCH-ON');
        })
        .subscribe([...(takesCommands ? commandFilters(device) : []), ...TWIN_FILTERS, '$iothub/methods/POST/#'], {
          qos: 1,
        })
        .publish(...TWIN_REQUEST);
    };
    run().catch(fail);
    return () => stopped.abort();
  }, [deviceId, running]);

  return {
    isRunning: running !== undefined,
    leavesCommands: running?.takesCommands === false,
    reading,
    isFanOn,
    error,
    /** Commands that wait are meant for the real device, so it takes none unless `takesWaiting` allows it. */
    async start({ takesWaiting = false } = {}) {
      const device = await hub.call('GET /devices/:id', { id: deviceId });
      setError(undefined);
      setFanOn(false);
      setRunning({ device, takesCommands: takesWaiting || device.cloudToDeviceMessageCount === 0 });
    },
    stop: () => setRunning(undefined),
    nudge: (by: number) => setReading((before) => before + by),
  };
}

import { useEffect, useEffectEvent, useState } from 'react';

const SEND_EVERY_MS = 1000;

export type Simulator = ReturnType<typeof useSimulator>;

/** This device in the page connects as a real one would, sends a reading a second, and has a fan. */
export function useSimulator(deviceId: string) {
  const [key, setKey] = useState<string>();
  const [reading, setReading] = useState(20);
  const [isFanOn, setFanOn] = useState(false);
  const [error, setError] = useState<Error>();
  const current = useEffectEvent(() => ({ reading, fan: isFanOn ? 'on' : 'off' }));

  useEffect(() => {
    if (!key) return;
    const stopped = new AbortController();
    const fail = (error: Error) => stopped.signal.aborted || (setError(error), setKey(undefined));
    const run = async () => {
      const { default: mqtt } = await import('mqtt');
      if (stopped.signal.aborted) return;
      const client = mqtt.connect(`${location.origin.replace('http', 'ws')}/$iothub/websocket`, {
        protocolVersion: 5,
        clientId: deviceId,
        username: deviceId,
        password: key,
        reconnectPeriod: 0,
        // Its other timers need a worker, which the content security policy forbids.
        timerVariant: 'native',
        // A hidden tab's timers may fire only once a minute.
        keepalive: 180,
      });
      let index = 0;
      const send = () => {
        const event = { DeviceId: deviceId, Index: index++, Data: current().reading, Date: new Date() };
        client.publish(`devices/${deviceId}/messages/events/`, JSON.stringify(event), { qos: 1 });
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
          else if (/^SWITCH-(ON|OFF)$/.test(body.toString())) setFanOn(body.toString() === 'SWITCH-ON');
        })
        .subscribe([`devices/${deviceId}/messages/devicebound/#`, '$iothub/methods/POST/#'], { qos: 1 });
    };
    run().catch(fail);
    return () => stopped.abort();
  }, [deviceId, key]);

  return {
    isRunning: key !== undefined,
    reading,
    isFanOn,
    error,
    start: (key: string) => (setError(undefined), setFanOn(false), setKey(key)),
    stop: () => setKey(undefined),
    nudge: (by: number) => setReading((before) => before + by),
  };
}

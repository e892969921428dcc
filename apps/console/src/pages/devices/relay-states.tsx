import type { Identity } from '#core/api';
import { dialectOf, relaysIn } from '#core/device-model';
import { useLive } from '../../api/queries';
import { time } from '../../ui/format';
import { Status } from '../../ui/page';

/** Shows what a Tasmota or Shelly device last said of its relays. */
export const RelayStates = ({ device }: { device: Identity }) =>
  dialectOf(device.deviceId, device.topicProfile) && <Reported device={device} />;

function Reported({ device: { deviceId, connectionState } }: { device: Identity }) {
  const { data: twin } = useLive('GET /twins/:identity', { identity: deviceId });
  const isLive = connectionState === 'Connected';
  return relaysIn(twin?.properties.reported ?? {}).map(({ relay, state, since }) => (
    <Status key={relay} tone={isLive && state === 'on' ? 'good' : 'idle'}>
      {isLive
        ? `Relay ${relay} is ${state}${since ? ` since ${time(since)}` : ''}`
        : `Relay ${relay} was last ${state}`}
    </Status>
  ));
}

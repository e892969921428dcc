import type { Feed } from '#core/definitions';
import { hub } from '../../api/client';
import { useCan } from '../../api/session';
import { DialogButton } from '../../ui/actions';
import { DeviceField } from '../../ui/device-field';
import type { Fields } from '../../ui/fields';
import { Note } from '../../ui/page';
import { idsOf, idsText } from '../../ui/typed';

/** A definition has at most one feed from each stream, so further devices join that. */
function withDevices(feeds: readonly Feed[], devices: string[]): Feed[] {
  const feed = feeds.find(({ stream }) => stream === 'telemetry');
  if (!feed) return [...feeds, { stream: 'telemetry', devices }];
  if (!feed.devices) throw new Error('Every device fills it already.');
  return feeds.with(feeds.indexOf(feed), { ...feed, devices: [...new Set([...feed.devices, ...devices])] });
}

/** Adds devices to those whose readings fill a data set. */
export function FillButton({ name }: { name: string }) {
  const fill = async (fields: Fields) => {
    const devices = idsOf(fields.raw('devices'));
    if (!devices) throw new Error('Name at least one device.');
    const before = await hub.call('GET /api/definitions/:name', { name });
    const body = { ...before, feeds: withDevices(before.feeds ?? [], devices) };
    await hub.call('PUT /api/definitions/:name', { name, body, headers: { 'if-match': before.etag } });
    return `${name} is filled from ${idsText(devices)}.`;
  };
  if (!useCan('Manage')) return null;
  return (
    <DialogButton label="Fill from a device" submit="Fill" act={fill}>
      <DeviceField name="devices" label="Devices" takesSeveral required data-autofocus />
      <Note>
        Their readings become rows. The first devices of a data set bring their earlier readings too, and later ones
        only those to come.
      </Note>
    </DialogButton>
  );
}

// These controls choose the CA that vouches for a device.
import { NativeSelect, Text, TextInput } from '@mantine/core';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';

/** There are none for a session that may not list them. */
function useAuthorityNames(): string[] {
  const { data = [] } = useGet('GET /api/certificate-authorities', {}, { enabled: useCan('Manage') });
  return data.map(({ name }) => name);
}

export function ProofSelect() {
  const signed = useAuthorityNames().map((name) => ({ value: name, label: `A certificate from ${name}` }));
  if (signed.length === 0) return null;
  return <NativeSelect name="authority" label="Signs in with" data={[{ value: '', label: 'A key' }, ...signed]} />;
}

export function ChooseAuthority({ deviceId, authority }: { deviceId: string; authority: string | null }) {
  const names = useAuthorityNames();
  const field = { name: 'authority', label: 'Authority', defaultValue: authority ?? undefined, required: true };
  const bind = async (fields: Fields) => {
    const body = { authority: fields.text('authority') };
    await hub.call('PUT /devices/:id', { id: deviceId, body, headers: { 'if-match': '*' } });
    return `Only ${body.authority} vouches for ${deviceId}.`;
  };
  return (
    <DialogButton label="Choose CA" title={`Which CA signs for ${deviceId}?`} submit="Save" act={bind}>
      {names.length > 0 ? <NativeSelect {...field} data={names} /> : <TextInput {...field} />}
      <Text size="sm">A certificate from any other CA is refused, and a connection that rests on one ends.</Text>
    </DialogButton>
  );
}

// A device or a module signs in with keys, with a certificate that is known by its thumbprint, or with one from a CA.
import { Group, NativeSelect, Text, TextInput } from '@mantine/core';
import { useState } from 'react';
import { deviceConnectionString, HIDDEN, nameOfIdentity, type Identity } from '#core/api';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { KeyChoice } from '../../ui/key-choice';
import { Facts } from '../../ui/page';
import { TextBlock } from '../../ui/text-block';
import { AuthorityField } from './authority';

type Proof = Identity['authentication']['type'];

const PROOFS: Record<Proof, string> = {
  sas: 'A key',
  selfSigned: 'A certificate with a known thumbprint',
  certificateAuthority: 'A certificate from a CA',
};

const newKey = () => btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));

export function Credentials({ identity }: { identity: Identity }) {
  const { type, symmetricKey, x509Thumbprint } = identity.authentication;
  const address = useGet('GET /api/hub').data;
  const canWrite = useCan('RegistryWrite');
  const texts = {
    'Primary key': symmetricKey.primaryKey,
    'Secondary key': symmetricKey.secondaryKey,
    'Primary thumbprint': x509Thumbprint.primaryThumbprint,
    'Secondary thumbprint': x509Thumbprint.secondaryThumbprint,
  };
  return (
    <>
      <Facts
        of={{
          'Signs in with': PROOFS[type],
          ...(type === 'certificateAuthority' && {
            'Signed by': identity.authority ?? 'The CA of its first connection',
          }),
        }}
      />
      {Object.entries(texts).map(
        ([label, text]) =>
          text &&
          text !== HIDDEN && (
            <TextBlock key={label} label={label} text={text} secret={type === 'sas' ? text : undefined} />
          ),
      )}
      {address && identity.moduleId && symmetricKey.primaryKey !== HIDDEN && (
        <TextBlock
          label="Connection string"
          text={deviceConnectionString(identity, address)}
          secret={symmetricKey.primaryKey ?? undefined}
        />
      )}
      {canWrite && (
        <Group gap="xs">
          {type === 'sas' && <RotateKeys identity={identity} />}
          <ChangeProof identity={identity} />
        </Group>
      )}
    </>
  );
}

function RotateKeys({ identity }: { identity: Identity }) {
  const name = nameOfIdentity(identity);
  const rotate = async (fields: Fields) => {
    const keyFor = (which: string) => ([which, 'both'].includes(fields.raw('key')) ? newKey() : undefined);
    const symmetricKey = { primaryKey: keyFor('primary'), secondaryKey: keyFor('secondary') };
    // With the etag, new keys cannot take the place of a certificate that it has just been given.
    const headers = { 'if-match': identity.etag };
    await hub.call('PUT /devices/:identity', { identity: name, body: { authentication: { symmetricKey } }, headers });
    return `Rotated ${name}.`;
  };
  return (
    <DialogButton label="Rotate" title={`Rotate a key of ${name}?`} act={rotate}>
      <KeyChoice user="the device" />
    </DialogButton>
  );
}

function ChangeProof({ identity }: { identity: Identity }) {
  const name = nameOfIdentity(identity);
  const edit = useEdit(identity, {
    read: () => hub.call('GET /devices/:identity', { identity: name }),
    termsOf: ({ authentication: { type, x509Thumbprint }, authority }): object => ({
      authentication: { type, x509Thumbprint },
      authority: authority ?? undefined,
    }),
  });
  const change = async (fields: Fields) => {
    const x509Thumbprint = {
      primaryThumbprint: fields.text('primaryThumbprint') ?? null,
      secondaryThumbprint: fields.text('secondaryThumbprint') ?? null,
    };
    const draft = { authentication: { type: fields.raw('type'), x509Thumbprint }, authority: fields.text('authority') };
    await hub.call('PUT /devices/:identity', { identity: name, ...(await edit.requestFor(draft)) });
    return `Saved how ${name} signs in.`;
  };
  return (
    <DialogButton label="Change how it signs in" submit="Save" act={change} onOpen={edit.reopen}>
      <ProofFields identity={edit.opened} />
    </DialogButton>
  );
}

function ProofFields({ identity: { authentication, authority } }: { identity: Identity }) {
  const [type, setType] = useState(authentication.type);
  const { primaryThumbprint, secondaryThumbprint } = authentication.x509Thumbprint;
  return (
    <>
      <NativeSelect
        name="type"
        label="Signs in with"
        data={Object.entries(PROOFS).map(([value, label]) => ({ value, label }))}
        value={type}
        onChange={({ target }) => setType(target.value as Proof)}
        data-autofocus
      />
      {type === 'selfSigned' && (
        <>
          <TextInput
            name="primaryThumbprint"
            label="Primary thumbprint"
            description="The certificate's SHA-1 or SHA-256 hash, in hexadecimal."
            defaultValue={primaryThumbprint ?? ''}
            required
          />
          <TextInput name="secondaryThumbprint" label="Secondary thumbprint" defaultValue={secondaryThumbprint ?? ''} />
        </>
      )}
      {type === 'certificateAuthority' && <AuthorityField authority={authority ?? null} />}
      {type !== authentication.type && (
        <Text size="sm">
          {type === 'sas' && 'The hub makes two keys. '}Its present credentials stop working, and its connection ends.
        </Text>
      )}
    </>
  );
}

// These fields say how the hub signs in at another server.
import { TextInput, type TextInputProps } from '@mantine/core';
import { HIDDEN } from '#core/api';
import { CodeField } from './code-field';
import type { Fields } from './fields';

/** A secret that the hub hides comes as `(hidden)`, and stays if that is sent back. */
export const SecretField = ({ description = '', ...field }: TextInputProps & { description?: string }) => (
  <TextInput
    {...field}
    description={`${description} ${field.defaultValue === HIDDEN ? 'It stays unless you type over it.' : 'It is not shown again.'}`}
    autoComplete={field.type === 'password' ? 'new-password' : 'off'}
    onFocus={({ target }) => target.value === HIDDEN && target.select()}
  />
);

interface Login {
  readonly userName?: string;
  readonly password?: string;
  readonly ca?: string;
}

export const LoginFields = ({ login }: { login: Login | undefined }) => (
  <>
    <TextInput name="userName" label="User name" defaultValue={login?.userName} autoComplete="off" />
    <SecretField name="password" label="Password" type="password" defaultValue={login?.password} />
    <CodeField
      name="ca"
      label="CA"
      description="In PEM, if the server's certificate is not from a public one."
      defaultValue={login?.ca}
      maxRows={4}
    />
  </>
);

export const loginOf = (fields: Fields): Login => ({
  userName: fields.text('userName'),
  password: fields.raw('password') || undefined,
  ca: fields.text('ca') && fields.raw('ca'),
});

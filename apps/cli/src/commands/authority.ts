import type { Command } from 'commander';
import type { AuthorityView } from '#core/api';
import { route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { readText } from '../files.js';
import { cell, say, show, table } from '../output.js';

const AUTHORITIES = '/api/certificate-authorities';
const subjectOf = ({ subject }: AuthorityView) => cell(subject.replaceAll('\n', ', '));

export function addAuthorityCommands(program: Command): void {
  const authority = noun(
    program,
    'authority',
    "Register the CAs that sign devices' certificates",
    'authority create factory ca.pem',
  );

  query(
    authority,
    'create <name> <file>',
    "Register a CA's certificate, in PEM",
    'authority create factory ca.pem',
  ).action(async (name: string, file: string, options: CommonOptions) => {
    const body = { name, certificate: readText(file) };
    show(
      options,
      await hubFor(options).call<AuthorityView>('POST', AUTHORITIES, { body }),
      (created) =>
        `Registered ${name} (${subjectOf(created)}). Add its devices with \`tidegate device create ID --authority ${name}\`.`,
    );
  });

  query(authority, 'list', 'List the CAs', 'authority list').action(async (options: CommonOptions) =>
    show(options, await hubFor(options).get<AuthorityView[]>(AUTHORITIES), (authorities) =>
      table(authorities, 'No CAs. Add one with `tidegate authority create`.', {
        authority: ({ name }) => name,
        subject: subjectOf,
        expires: ({ expiresAt }) => expiresAt,
        thumbprint: ({ thumbprint }) => thumbprint,
      }),
    ),
  );

  verb(authority, 'delete <name>', 'Remove a CA, and refuse its devices', 'authority delete factory').action(
    async (name: string, options: CommonOptions) => {
      await hubFor(options).call('DELETE', AUTHORITIES + route`/${name}`);
      say(`Deleted authority ${name}.`);
    },
  );
}

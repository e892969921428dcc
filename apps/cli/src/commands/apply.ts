import type { Command } from 'commander';
import { applyFile, type ApplyOptions } from '../apply/apply.js';
import { exportHub } from '../apply/export.js';
import { readHubFile } from '../apply/read.js';
import { hubFor, query, verb, type CommonOptions } from '../define.js';

interface SecretsOption {
  readonly secrets?: string;
}

export function addApplyCommand(program: Command): void {
  query(
    program,
    'apply <path>',
    'Bring the hub to the state in a YAML file or a folder of them',
    'apply hub.yaml --dry-run',
  )
    .option('--dry-run', 'only show what would change')
    .option('--prune', 'in each section that the file has, delete what it does not name')
    .option('--allow-loss', "drop stored rows, events, dead letters or a job's open windows without asking")
    .option('--secrets <file>', 'take the values of {env: NAME} from this file of `tidegate export`')
    .action(async (path: string, options: ApplyOptions & SecretsOption) => {
      const file = await readHubFile(path, options.secrets);
      await applyFile(hubFor(options), file, options);
    });

  verb(program, 'export', 'Print the hub as a file for `tidegate apply`, without its secrets', 'export > hub.yaml')
    .option('--secrets <file>', "write the secrets' values to this file")
    .action((options: CommonOptions & SecretsOption) => exportHub(hubFor(options), options.secrets));
}

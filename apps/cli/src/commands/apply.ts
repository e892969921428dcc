import type { Command } from 'commander';
import { applyFile, readHubFile, type ApplyOptions } from '../apply/apply.js';
import { hubFor, query } from '../define.js';

export function addApplyCommand(program: Command): void {
  query(program, 'apply <file>', 'Bring the hub to the state in a YAML file', 'apply hub.yaml --dry-run')
    .option('--dry-run', 'only show what would change')
    .option('--prune', 'in each section that the file has, delete what it does not name')
    .option('--allow-loss', "drop stored rows, events, dead letters or a job's open windows without asking")
    .action(async (path: string, options: ApplyOptions) => {
      const file = await readHubFile(path);
      await applyFile(hubFor(options), file, options);
    });
}

import { Command } from 'commander';
import { VERSION } from '#platform/settings';
import { addApplyCommand } from './commands/apply.js';
import { addAuditCommand } from './commands/audit.js';
import { addAuthorityCommands } from './commands/authority.js';
import { addBackupCommands } from './commands/backup.js';
import { addCommandCommands } from './commands/command.js';
import { addDataSetCommands } from './commands/dataset.js';
import { addDeadLetterCommands } from './commands/dead-letter.js';
import { addDefinitionCommands } from './commands/definition.js';
import { addDeviceCommands } from './commands/device.js';
import { addDoctorCommand } from './commands/doctor.js';
import { addGroupCommands } from './commands/group.js';
import { addJobCommands } from './commands/job.js';
import { addPolicyCommands } from './commands/policy.js';
import { addPostCommand } from './commands/post.js';
import { addProcessorCommands } from './commands/processor.js';
import { addRouteCommands } from './commands/route.js';
import { addSimulateCommands } from './commands/simulate.js';
import { addSqlCommands } from './commands/sql.js';
import { addStackCommands } from './commands/stack.js';
import { addStreamCommands } from './commands/stream.js';
import { addTailCommand } from './commands/tail.js';
import { addTwinCommands } from './commands/twin.js';

/** Under the headings of `--help`. */
const COMMANDS: Record<string, readonly ((program: Command) => void)[]> = {
  'Run the hub:': [addStackCommands, addApplyCommand, addDoctorCommand, addBackupCommands],
  'Connect:': [
    addDeviceCommands,
    addTwinCommands,
    addCommandCommands,
    addSimulateCommands,
    addTailCommand,
    addStreamCommands,
    addRouteCommands,
  ],
  'Process:': [addProcessorCommands, addJobCommands, addSqlCommands, addGroupCommands, addDeadLetterCommands],
  'Store:': [addDefinitionCommands, addPostCommand, addDataSetCommands],
  'Access:': [addPolicyCommands, addAuthorityCommands, addAuditCommand],
};

export function createProgram(): Command {
  const program = new Command('tidegate')
    .description('A self-hosted IoT event platform.')
    .version(VERSION)
    .showHelpAfterError('Add --help for the options and an example.')
    .addHelpText('after', '\nExample:\n  tidegate up --demo');
  for (const [heading, adders] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const add of adders) add(program);
  }
  return program.commandsGroup('Help:').helpCommand(true);
}

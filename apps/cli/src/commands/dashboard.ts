import { DASHBOARD, sourcesOf, type DashboardPanel } from '#core/api';
import type { CliCommand, Run } from '../cli-command.js';
import { KindCommand } from '../kind-command.js';
import { fields, paragraphs, table } from '../output.js';
import { consoleLink } from '../up.js';

const subjectOf = (panel: DashboardPanel) =>
  panel.type === 'switch'
    ? panel.device
    : sourcesOf(panel)
        .map(({ field }) => field)
        .join(', ');

export function addDashboardCommands(program: CliCommand): void {
  const example = 'freezers Readings.Temp --range 7d';
  const dashboard = new KindCommand(program, DASHBOARD, "Manage the console's dashboards", `create ${example}`);

  dashboard
    .create(
      'create <name> [field...]',
      'Create a dashboard with trends of some fields, and their last values',
      example,
      {
        bodyOf: ({ options }: Run<object>, _, shown: string[]) => ({
          ...options,
          panels: shown.length > 0 ? [...shown.map((of) => ({ type: 'trend', of })), { type: 'table', of: shown }] : [],
        }),
        describe: ({ name }) => `Created dashboard ${name}. See it with \`tidegate dashboard open ${name}\`.`,
      },
    )
    .option('--title <text>', 'its heading (default: its name)')
    .option('--range <length>', 'how far back it looks, such as 15m, 7d or all (default: 24h)')
    .option('--variable <what>', 'what a viewer chooses: device, or a tag such as tags.site');

  dashboard.list('List the dashboards', 'No dashboards. Add one with `tidegate dashboard create`.', {
    dashboard: 'name',
    title: 'title',
    range: 'range',
    variable: 'variable',
    panels: ({ panels }) => panels.length,
  });

  dashboard.show('Show a dashboard and its panels', 'freezers', ({ name, title, range, variable, panels }) =>
    paragraphs(
      fields({ Dashboard: name, Title: title, Range: range, Variable: variable }),
      table(panels, 'It has no panels.', { panel: 'type', title: 'title', shows: subjectOf }),
    ),
  );

  dashboard
    .verb('open <name>', 'Print a link that signs in to the console and opens a dashboard', 'freezers --wall')
    .option('--wall', 'without the menu, for a screen on a wall')
    .run(async ({ hub, options }: Run<{ wall?: boolean }>, name: string) => {
      await hub.call('GET /api/dashboards/:name', { name });
      return consoleLink(hub, options.wall ? `${name}/wall` : name);
    });

  dashboard.delete('Delete a dashboard. Its data stays', 'freezers');
}

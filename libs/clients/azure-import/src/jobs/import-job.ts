import type { Settings } from '#platform/settings';
import { remark } from '../output.js';
import type { JobChoices } from '../sql/job-terms.js';
import { planOf } from '../sql/query-options.js';
import { choicesFrom, declaredUses, type Uses } from './job-mapping.js';
import { readProject } from './project.js';
import { unmappedOf } from './unmapped.js';

/** Says what it cannot map at once, so that the list is there too if the query or the job is refused. */
export function importJob(target: string, own: JobChoices, settings: Settings): { query: string; choices: JobChoices } {
  const project = readProject(target);
  let uses: Uses = declaredUses(project);
  try {
    uses = planOf(project.query, own, settings);
  } finally {
    const unmapped = unmappedOf(project, uses, own);
    if (unmapped.length > 0) remark('Not as in Azure:');
    for (const finding of unmapped) remark(`- ${finding}`);
  }
  const choices = choicesFrom(project, uses, own);
  const { policy, outOfOrder, lateArrival } = choices;
  const late = lateArrival === undefined ? '' : ` --late-arrival ${lateArrival}`;
  remark(`Time settings: --policy ${policy} --out-of-order ${outOfOrder}${late}`);
  return { query: project.query, choices };
}

import { readProject } from '../projects/project.js';
import { choicesFrom, declaredUses, type ImportChoices, type Uses } from './job-mapping.js';
import { unmappedOf } from './unmapped.js';

/** Says what it cannot map at once, so that the list is there too if the query or the job is refused. */
export function importJob<Choices extends ImportChoices>(
  target: string,
  own: Choices,
  usesOf: (query: string) => Uses,
  remark: (text: string) => void,
): { query: string; choices: Choices } {
  const project = readProject(target);
  let uses = declaredUses(project);
  try {
    uses = usesOf(project.query);
  } finally {
    const unmapped = unmappedOf(project, uses, own);
    if (unmapped.length > 0) remark('Not as in Azure:');
    for (const finding of unmapped) remark(`- ${finding}`);
  }
  const choices = choicesFrom(project, uses, own);
  const { policy, outOfOrder, lateArrival } = choices;
  const late = lateArrival === undefined ? '' : ` --late-arrival ${lateArrival}`;
  remark(`Time settings: --policy ${policy} --out-of-order ${outOfOrder}${late}`);
  return { query: project.query, choices: { ...own, ...choices } };
}

import { useGet } from '../../api/queries';
import { SelectField } from '../../ui/select-field';
import { isNumberField } from '../data-sets/odata';
import { readingFieldsOf } from './target';

interface Props {
  readonly name: string;
  readonly isForNumbers: boolean;
  readonly defaultValue?: string | undefined;
}

/** Asks for a column of any data set, as in `Readings.Temp`. */
export function FieldSelect({ isForNumbers, ...field }: Props) {
  const { data: sets } = useGet('GET /api/definitions');
  const fields = (sets ?? []).flatMap((set) =>
    readingFieldsOf(set).flatMap((column) =>
      !isForNumbers || isNumberField(column) ? `${set.name}.${column.name}` : [],
    ),
  );
  const error = sets && fields.length === 0 && `No data set has ${isForNumbers ? 'numbers' : 'values'} yet.`;
  return <SelectField {...field} label="Field" data={fields} error={error} required />;
}

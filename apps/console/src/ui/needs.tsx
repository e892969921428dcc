import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Permission } from '#core/api';
import { useCan } from '../api/session';
import { Empty } from './states';

export const Denied = ({ anyOf }: { anyOf: Permission[] }) => (
  <Empty icon={Lock} title="Your policy does not open this">
    It needs {anyOf.join(' or ')}.
  </Empty>
);

/** Shows why not, in place of what the hub would refuse. */
export function Needs({ anyOf, children }: { anyOf: Permission[]; children: ReactNode }) {
  return useCan(...anyOf) ? children : <Denied anyOf={anyOf} />;
}

/** Leaves out controls that the hub would refuse. */
export function Offered({ to, children }: { to: Permission; children: ReactNode }) {
  return useCan(to) && children;
}

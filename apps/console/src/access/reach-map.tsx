import './reach-map.css';
import { IconCoins, IconEye, IconRobot, IconShield, IconUserCheck } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { type AccessPath, AccessService } from '#proto/pdp/v1/access';
import { useAnswer } from '../api/queries.ts';
import { Section } from '../parts/page.tsx';
import { RISKS } from '../parts/status.tsx';
import { To, Visible } from '../parts/text.tsx';

const MOST_PATHS = 60;

const GUARDS = [
  {
    icon: IconUserCheck,
    meaning: 'may need approval',
    applies: ({ rules }: AccessPath) => rules.some(({ effect }) => effect === 'approval'),
  },
  {
    icon: IconShield,
    meaning: 'a rule may deny',
    applies: ({ rules }: AccessPath) => rules.some(({ effect }) => effect === 'deny'),
  },
  { icon: IconCoins, meaning: 'has a budget', applies: ({ budgets }: AccessPath) => budgets.length > 0 },
  { icon: IconEye, meaning: 'only read as a fact', applies: ({ factOf }: AccessPath) => factOf !== '' },
];

/** The client, its entitlements, and what each of them opens, coloured by risk. */
export function ReachMap({ client, at }: { client: string; at: string }): ReactNode {
  const { data } = useAnswer(AccessService.method.reach, { client, at, pageSize: MOST_PATHS });
  if (!data?.paths.length) return null;
  return (
    <Section
      title="Reach"
      about={data.nextPageToken && `The ${MOST_PATHS} riskiest ways. The table below has them all.`}
    >
      <div className="reach">
        <strong className="reach-client">
          <IconRobot size={20} aria-hidden />
          <Visible>{client}</Visible>
        </strong>
        <ul className="reach-branches">
          {[
            ...Map.groupBy(data.paths, ({ entitlement, runsAs }) =>
              runsAs ? `${entitlement}, as ${runsAs}` : entitlement,
            ),
          ].map(([entitlement, paths]) => (
            <li key={entitlement}>
              <span className="reach-entitlement">
                <Visible>{entitlement}</Visible>
              </span>
              <ul className="reach-leaves">
                {distinct(paths).map((path, index) => (
                  <Leaf key={index} path={path} />
                ))}
              </ul>
            </li>
          ))}
        </ul>
      </div>
      <div className="reach-legend">
        {GUARDS.map(({ icon: Icon, meaning }) => (
          <small key={meaning}>
            <Icon size={15} aria-hidden /> {meaning}
          </small>
        ))}
      </div>
    </Section>
  );
}

/** Several calls may lead to one capability. Ways that would be drawn alike are drawn once. */
function distinct(paths: AccessPath[]): AccessPath[] {
  const lookOf = (path: AccessPath): string =>
    [path.capability, path.suspended, ...GUARDS.map(({ applies }) => applies(path))].join();
  return [...new Map(paths.map((path) => [lookOf(path), path])).values()];
}

function Leaf({ path }: { path: AccessPath }): ReactNode {
  return (
    <li
      data-tone={RISKS[path.risk]?.tone}
      data-closed={path.suspended || undefined}
      data-fact={path.factOf || undefined}
    >
      <b>{path.risk}</b>
      <To page="catalog" id={path.capability} />
      {GUARDS.filter(({ applies }) => applies(path)).map(({ icon: Icon, meaning }) => (
        <Icon key={meaning} size={15} role="img" title={meaning} />
      ))}
    </li>
  );
}

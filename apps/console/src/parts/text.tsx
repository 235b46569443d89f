import './text.css';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

/** Characters that draw nothing, pass for a space, or reorder their neighbours. */
const INVISIBLE = /((?:(?![ \n])[\p{Cc}\p{Cf}\p{Co}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]){1,64})/u;
/** Beyond this, a text's invisible characters are spelled out and not highlighted, so that it cannot freeze the page. */
const MOST_MARKS = 500;
const LONGEST_NAME = 120;

/** Text that someone else wrote, with each invisible character spelled out. Anything but a string passes through. */
export function Visible({ children }: { children: ReactNode }): ReactNode {
  if (typeof children !== 'string') return children;
  const pieces = children.split(INVISIBLE).map((piece, index) => (index % 2 ? spelled(piece) : piece));
  if (pieces.length > 2 * MOST_MARKS) return <bdi dir="ltr">{pieces.join('')}</bdi>;
  return <bdi dir="ltr">{pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece))}</bdi>;
}

function spelled(run: string): string {
  return run.replace(/./gsu, (one) => `‹U+${one.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}›`);
}

/** For a list, where a name that an agent made up must not push the other rows off the screen. */
export function shortened(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name;
}

/** A link to the page of one thing. */
export function To({ page, id, children }: { page: string; id: string; children?: ReactNode }): ReactNode {
  return (
    <Link href={`/${page}/${encodeURIComponent(id.toWellFormed())}`}>
      <Visible>{children ?? shortened(id)}</Visible>
    </Link>
  );
}

/** A line with a quieter one below it. */
export function Noted({ note, children }: { note: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="noted">
      <div>
        <Visible>{children}</Visible>
      </div>
      {note && (
        <small>
          <Visible>{note}</Visible>
        </small>
      )}
    </div>
  );
}

export function Lines({ children }: { children: readonly string[] }): ReactNode {
  return (
    <ul className="lines">
      {children.map((line, index) => (
        <li key={index}>
          <Visible>{line}</Visible>
        </li>
      ))}
    </ul>
  );
}

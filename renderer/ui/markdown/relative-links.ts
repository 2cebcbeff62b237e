import { createContext, type ComponentType, type ReactNode } from 'react';
import { normalizeId, getParentId, getLinkPath } from '../../../shared/domain/ids.ts';
import type { SkillDocument } from '../../../shared/domain/skills.ts';

/** Resolves the relative link `href` against the document `id`. */
export function resolveLinkId({ id, type }: Pick<SkillDocument, 'id' | 'type'>, href: string): string {
  return normalizeId(`${type === 'file' ? getParentId(id) : id}/${getLinkPath(href)}`);
}

/** Provides the handler that opens a relative link. Without a provider, such links are plain text. */
export const RelativeLinkContext = createContext<((href: string) => void) | null>(null);

/** Whether `url` names a file: a path, which may end in a line number, or a `file:` or `sandbox:` URL. */
export const isLocalUrl = (url: string): boolean =>
  /^(?:file:|sandbox:|[a-z]:(?:\/|%5C)|[^:/]+\.\w+(?::\d+){1,2}$|(?!#|\/\/|[a-z][a-z\d+.-]*:).)/i.test(url);

export interface LocalFileComponents {
  Link: ComponentType<{ href: string; children: ReactNode }>;
  Image: ComponentType<{ src: string; alt: string }>;
}

/** Provides the components for the links and images with a local URL. It overrides `RelativeLinkContext`. */
export const LocalFileContext = createContext<LocalFileComponents | null>(null);

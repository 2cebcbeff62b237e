import { basename } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import {
  joinChildPath,
  isSameStamp,
  getFileStamp,
  tryLstat,
  type FileStamp,
} from '../platform/file-system.ts';
import { isStampReliable, readSkillText, SKILL_FILE } from '../skills/skill-files.ts';
import { findFrontmatterEnd, parseSkillMetadata, type SkillMetadata } from '../skills/frontmatter/parse.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';
import { buildTermVector, type TermVector, type DocumentFields } from './bm25.ts';
import { readIndexFile, writeIndexFile } from './index-file.ts';
import { createVocabulary } from './query.ts';
import { createAnalyzer } from './analyzer.ts';

interface IndexEntry {
  vector: TermVector;
  /** The stamp of the indexed file. Undefined while `vector` covers only the name and description. */
  stamp?: FileStamp;
  /** The scan creates a new object whenever the file changes, so an identical object avoids a `stat`. */
  metadata?: SkillMetadata;
}

/** The index file is rewritten once more than this fraction of the entries is unsaved. */
const MAX_UNSAVED_RATIO = 0.01;

const getSkillFilePath = (directory: string) => joinChildPath(directory, SKILL_FILE);

function getDocumentFields(
  directory: string,
  { name, description, whenToUse = '' }: SkillMetadata,
  text: string,
): DocumentFields {
  return {
    name: `${name} ${basename(directory)}`,
    description: `${description} ${whenToUse}`,
    body: text.slice(findFrontmatterEnd(text) ?? 0),
  };
}

/** The vector and its words are not stored, so a draft cannot affect another search. */
export function buildDraftVector({ directory, metadata }: DiscoveredSkill): TermVector {
  return buildTermVector(
    getDocumentFields(directory, metadata, readSkillText(getSkillFilePath(directory))),
    createAnalyzer(2 ** 12),
  );
}

/** Opens the index at `path`, which has a term vector for each skill directory and follows the files' changes. */
export function openSearchIndex(path: string) {
  const entries = new Map<string, IndexEntry>();
  const vocabulary = createVocabulary();
  const analyzeText = createAnalyzer(2 ** 18, vocabulary.add);
  let unsavedCount = 0;

  const indexFile = readIndexFile(path);
  for (const [prefix, wordList] of indexFile.wordsByPrefix.splice(0))
    vocabulary.wordsByPrefix.set(prefix, wordList);
  for (const { directory, ...entry } of indexFile.documents.splice(0)) entries.set(directory, entry);

  function isIndexed({ directory, metadata }: DiscoveredSkill): boolean {
    const entry = entries.get(directory);
    if (!entry?.stamp) return false;
    if (entry.metadata === metadata) return true;
    const stats = tryLstat(getSkillFilePath(directory));
    if (stats && isSameStamp(entry.stamp, stats)) entry.metadata = metadata;
    else entries.delete(directory);
    return entry.metadata === metadata;
  }

  function storeVector(
    { directory, metadata }: DiscoveredSkill,
    text: string,
    stamp?: FileStamp,
  ): TermVector {
    // The file may have changed since the scan, and the vector must describe the version that has `stamp`.
    const indexedMetadata = stamp ? parseSkillMetadata(text, basename(directory)) : metadata;
    const vector = buildTermVector(getDocumentFields(directory, indexedMetadata, text), analyzeText);
    entries.set(directory, { vector, stamp, metadata });
    return vector;
  }

  /** Returns the indexed vector, or one of the metadata alone. Does not read the file. */
  function getCachedVector(skill: DiscoveredSkill): TermVector {
    const entry = entries.get(skill.directory);
    const isCurrent = isIndexed(skill) || entry?.metadata === skill.metadata;
    return entry && isCurrent ? entry.vector : storeVector(skill, '');
  }

  function indexSkill(skill: DiscoveredSkill): TermVector {
    const stats = !isIndexed(skill) && tryLstat(getSkillFilePath(skill.directory));
    if (!stats) return getCachedVector(skill);
    // No file has size -1, so an entry with an unreliable stamp is valid only while `metadata` is identical.
    const stamp = isStampReliable(stats) ? getFileStamp(stats) : { ...getFileStamp(stats), size: -1 };
    try {
      const vector = storeVector(skill, readSkillText(getSkillFilePath(skill.directory)), stamp);
      unsavedCount++;
      return vector;
    } catch (error) {
      if (error instanceof AppError) return getCachedVector(skill);
      throw error;
    }
  }

  /** Also removes the entries of deleted skills. */
  function save(): void {
    if (unsavedCount <= entries.size * MAX_UNSAVED_RATIO) return;
    unsavedCount = 0;
    const documents: typeof indexFile.documents = [];
    for (const [directory, { stamp, vector }] of entries) {
      if (!tryLstat(getSkillFilePath(directory))) entries.delete(directory);
      else if (stamp) documents.push({ directory, stamp, vector });
    }
    writeIndexFile(path, { documents, wordsByPrefix: [...vocabulary.wordsByPrefix] });
  }

  return { vocabulary, isIndexed, getCachedVector, indexSkill, save };
}

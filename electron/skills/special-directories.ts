import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, sep } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { Locations } from '../platform/locations.ts';
import { joinChildPath, listDirectory, tryRealPath, getRelativeSegments } from '../platform/file-system.ts';
import { readText } from './skill-files.ts';

/** Compared in lower case. Windows and macOS localize only the display name; Linux localizes the name on disk. */
const PERSONAL_DIRECTORY_NAMES = new Set(
  [
    'downloads download desktop documents pictures music movies videos public templates tmp temp',
    '下载 桌面 文档 图片 音乐 视频 公共 公共的 模板 下載 文件 圖片 音樂 影片',
    'ダウンロード デスクトップ ドキュメント 다운로드 바탕화면 문서 загрузки документы',
    'téléchargements bureau schreibtisch dokumente descargas escritorio documentos',
    'transferências scaricati scrivania documenti bureaublad documenten pobrane pulpit dokumenty',
  ]
    .flatMap((names) => names.split(' '))
    .concat('рабочий стол', 'área de trabalho', 'my documents'),
);
const CLOUD_DIRECTORY_NAME = /^(?:OneDrive|Dropbox|Google Drive|iCloud ?Drive|Nextcloud)(?:$| [-(])/;
const ICLOUD_DRIVE = 'Library/Mobile Documents/com~apple~CloudDocs';
/** A directory that contains all of these is some account's home, as `/mnt/c/Users/ada` is. */
const HOME_MARKERS = ['Desktop', 'Documents', 'Downloads'];

const TRASH_OR_CACHE_NAME = /^(?:\.trash(?:es|-\d+)?|\$recycle\.bin|\.cache|\.npm|_cacache)$/i;
/** Relative to the home directory. */
const CACHE_PATHS = [
  ['Library/Caches', 'AppData/Local/Temp', 'AppData/Local/npm-cache', 'AppData/Local/pnpm/store'],
  ['go/pkg/mod', '.cargo/registry', '.cargo/git', '.m2/repository', '.nuget/packages', '.pub-cache'],
  ['.local/share/pnpm/store', 'Library/pnpm/store', '.codex/.tmp'],
].flat();
/** Matches `.claude/plugins/cache` and `AppData/Local/uv/cache`, relative to the home directory. */
const APPLICATION_CACHE_PATH = /^(?:\.[^/]+|Library|AppData|snap)\/(?:.+\/)?caches?$/i;
const DATA_SUBDIRECTORIES = ['kept', 'cache', 'journals', 'models', 'window'];
/** They identify a cache (bford.info/cachedir) and any Skillwright data directory. */
const MARKER_FILES = ['CACHEDIR.TAG', 'skillwright.db'];

export type SpecialDirectories = ReturnType<typeof findSpecialDirectories>;

/** Classifies the directories that must not be loaded as skills or roots. Every `path` is a real path. */
export function findSpecialDirectories(locations: Pick<Locations, 'home' | 'data'>, env = process.env) {
  const [home, data] = [resolveRealPath(locations.home), resolveRealPath(locations.data)];
  const discardedPrefixes = [
    join(data, 'kept'),
    join(home, '.Trash'),
    join(home, '.local/share/Trash'),
    ...(env.XDG_DATA_HOME ? [join(env.XDG_DATA_HOME, 'Trash')] : []),
  ].map((path) => resolveRealPath(path) + sep);
  const excludedPaths = new Set(
    [
      data,
      ...DATA_SUBDIRECTORIES.map((name) => join(data, name)),
      ...CACHE_PATHS.map((path) => join(home, path)),
      ...(env.XDG_CACHE_HOME ? [env.XDG_CACHE_HOME] : []),
    ].map(resolveRealPath),
  );
  const personalPaths = new Set(listPersonalDirectories(home, env).map(resolveRealPath));

  /** Whether `path` is, or is inside, the trash or the backups of removed skills. */
  function isDiscarded(path: string): boolean {
    return discardedPrefixes.some((prefix) =>
      path.length === prefix.length - 1 ? prefix.startsWith(path) : path.startsWith(prefix),
    );
  }

  return {
    isDiscarded,

    /**
     * Whether the search for roots skips `path`: the data directory, the trash or a cache. A workspace
     * inside a cache or the data directory, such as the sample, is still searched. `fileNames` replaces
     * two system calls if the caller has listed the directory.
     */
    isExcluded(path: string, fileNames?: { name: string }[]): boolean {
      if (excludedPaths.has(path) || isDiscarded(path) || isTrashOrCacheName(basename(path))) return true;
      if (
        /caches?$/i.test(path) &&
        APPLICATION_CACHE_PATH.test(getRelativeSegments(home, path)?.join('/') ?? '')
      )
        return true;
      return fileNames
        ? fileNames.some(({ name }) => MARKER_FILES.includes(name))
        : MARKER_FILES.some((name) => existsSync(joinChildPath(path, name)));
    },

    /** Whether `path` collects unrelated files, as Downloads does, so that a `SKILL.md` does not make it a skill. */
    isPersonal(path: string): boolean {
      if (personalPaths.has(path)) return true;
      if (!isPersonalName(basename(path))) return false;
      const parent = dirname(path);
      if (parent === home || CLOUD_DIRECTORY_NAME.test(basename(parent))) return true;
      if (parent === join(home, ICLOUD_DRIVE)) return true;
      const siblingNames = new Set(listDirectory(parent).entries.map(({ name }) => name));
      return HOME_MARKERS.every((name) => siblingNames.has(name));
    },
  };
}

export function isTrashOrCacheName(name: string): boolean {
  return TRASH_OR_CACHE_NAME.test(name);
}

function isPersonalName(name: string): boolean {
  return PERSONAL_DIRECTORY_NAMES.has(name.normalize().toLowerCase()) || CLOUD_DIRECTORY_NAME.test(name);
}

/** The personal directories that a name and a parent do not identify, such as the target of a linked Downloads. */
function listPersonalDirectories(home: string, env: NodeJS.ProcessEnv): string[] {
  const links = listDirectory(home).entries.filter(
    (entry) => entry.isSymbolicLink() && isPersonalName(entry.name),
  );
  return [
    home,
    tmpdir(),
    join(home, ICLOUD_DRIVE),
    ...links.map(({ name }) => join(home, name)),
    ...readXdgUserDirectories(home, env),
  ];
}

/** Parses the lines of `user-dirs.dirs`, such as `XDG_DOWNLOAD_DIR="$HOME/Hämtningar"`. */
function readXdgUserDirectories(home: string, env: NodeJS.ProcessEnv): string[] {
  return [join(home, '.config'), ...(env.XDG_CONFIG_HOME ? [env.XDG_CONFIG_HOME] : [])].flatMap(
    (directory) => {
      try {
        const text = readText(resolveRealPath(join(directory, 'user-dirs.dirs')));
        return [...text.matchAll(/^XDG_\w+_DIR="(\$HOME)?(\/.*)"/gm)].map(([, prefix, path = '']) =>
          join(prefix ? home : '', path.replace(/\\(.)/g, '$1')),
        );
      } catch (error) {
        if (error instanceof AppError) return [];
        throw error;
      }
    },
  );
}

function resolveRealPath(path: string): string {
  return tryRealPath(path) ?? path;
}

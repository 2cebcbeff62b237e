// electron-builder's own deb target downloads a Ruby toolchain, requires a home page and an e-mail address,
// and links the command name to the GUI executable instead of the CLI.
// dpkg-deb has none of these constraints.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import manifest from '../package.json' with { type: 'json' };
import { LINUX_EXECUTABLE } from './package-configuration.js';
import { hasCommand, projectDirectory, runSetupCommand, SetupError } from './setup/support.js';

const { name, productName, version, description, desktopName } = manifest;
const INSTALL_DIRECTORY = `/opt/${productName}`;
const architecture = { x64: 'amd64', arm: 'armhf' }[process.arch] ?? process.arch;

const formatControlFile = (kilobytes) => `Package: ${name}
Version: ${version.replace('-', '~')}
Architecture: ${architecture}
Maintainer: Skillwright contributors
Installed-Size: ${kilobytes}
Depends: libgtk-3-0t64 | libgtk-3-0, libasound2t64 | libasound2, libnss3, libgbm1, libudev1, libstdc++6, bubblewrap, socat
Recommends: git, libsecret-1-0, libnotify4, xdg-utils
Suggests: fonts-noto-cjk
Section: devel
Priority: optional
Description: ${description}
 Finds the skills in your folders and repositories, checks and tests them, and
 lets a model use them. Includes the skillwright command line.
`;

const DESKTOP_ENTRY = `[Desktop Entry]
Type=Application
Name=${productName}
GenericName=Agent skills workbench
GenericName[zh_CN]=智能体技能工作台
Comment=${description}
Comment[zh_CN]=查找、编写、测试和使用智能体技能的桌面工作台
Exec=${INSTALL_DIRECTORY}/${LINUX_EXECUTABLE} %f
Icon=${name}
Terminal=false
Categories=Development;
Keywords=skill;agent;AI;MCP;
StartupWMClass=${name}
`;

/** Builds a Debian package in `dist/` from `unpackedDirectory`, and returns its path. */
export function buildDeb(unpackedDirectory) {
  if (!hasCommand('dpkg-deb'))
    throw new SetupError(`The app is in ${unpackedDirectory}. A .deb needs dpkg-deb.`);
  const [stagingDirectory, packagePath] = ['dist/deb', `dist/${name}_${version}_${architecture}.deb`];
  const removeStagingDirectory = () =>
    fs.rmSync(join(projectDirectory, stagingDirectory), { recursive: true, force: true });
  const prepareStagedPath = (path) => {
    const target = join(projectDirectory, stagingDirectory, path);
    fs.mkdirSync(dirname(target), { recursive: true });
    return target;
  };
  const stageFile = (file, path) => fs.copyFileSync(join(projectDirectory, file), prepareStagedPath(path));

  removeStagingDirectory();
  try {
    fs.cpSync(unpackedDirectory, prepareStagedPath(INSTALL_DIRECTORY), { recursive: true });
    fs.symlinkSync(`${INSTALL_DIRECTORY}/resources/bin/${name}`, prepareStagedPath(`usr/bin/${name}`));
    fs.symlinkSync(
      `${INSTALL_DIRECTORY}/${LINUX_EXECUTABLE}`,
      prepareStagedPath(`usr/bin/${LINUX_EXECUTABLE}`),
    );
    fs.writeFileSync(prepareStagedPath(`usr/share/applications/${desktopName}`), DESKTOP_ENTRY);
    stageFile('resources/icon.svg', `usr/share/icons/hicolor/scalable/apps/${name}.svg`);
    stageFile('resources/icon.png', `usr/share/icons/hicolor/512x512/apps/${name}.png`);
    stageFile('LICENSE', `usr/share/doc/${name}/copyright`);
    fs.writeFileSync(
      prepareStagedPath('DEBIAN/control'),
      formatControlFile(measureKilobytes(unpackedDirectory)),
    );

    runSetupCommand(`chmod -R u+w,go=rX ${stagingDirectory}`);
    // Where user namespaces are restricted, as on Ubuntu 24.04, Chromium's sandbox needs this setuid helper.
    fs.chmodSync(prepareStagedPath(`${INSTALL_DIRECTORY}/chrome-sandbox`), 0o4755);
    runSetupCommand(`dpkg-deb --build --root-owner-group -Zzstd -z3 ${stagingDirectory} ${packagePath}`);
    return packagePath;
  } finally {
    removeStagingDirectory();
  }
}

function measureKilobytes(directory) {
  const sizes = fs
    .readdirSync(directory, { recursive: true })
    .map((path) => fs.statSync(join(directory, path)).size);
  return Math.ceil(sizes.reduce((sum, size) => sum + size, 0) / 1024);
}

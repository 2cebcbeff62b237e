export const sandboxErrors = {
  'sandbox-unsupported': {
    en: 'Commands can’t be confined on {platform}. To use the sandbox, run Skillwright on macOS, on Linux or in WSL 2.',
    zh: '无法在 {platform} 上隔离命令。如需使用沙箱，请在 macOS、Linux 或 WSL 2 中运行 Skillwright。',
  },
  'sandbox-packages-missing': {
    en: 'The sandbox needs packages that are not installed. Install them (on Debian or Ubuntu: sudo apt install {packages}), then restart Skillwright.',
    zh: '沙箱所需的软件包尚未安装。请先安装（Debian 或 Ubuntu：sudo apt install {packages}），再重启 Skillwright。',
  },
  'sandbox-apparmor-restricted': {
    en: 'AppArmor denies bubblewrap the user namespaces that the sandbox needs, as on Ubuntu 24.04. Add an AppArmor profile that grants “userns” to {program}, then restart Skillwright.',
    zh: 'AppArmor 禁止 bubblewrap 使用沙箱所需的用户命名空间（Ubuntu 24.04 默认如此）。请添加一个向 {program} 授予“userns”的 AppArmor 配置，再重启 Skillwright。',
  },
  'sandbox-namespaces-refused': {
    en: 'This system refuses the user namespaces that the sandbox needs ({detail}). Enable unprivileged user namespaces, in the container’s settings if this is one, then restart Skillwright.',
    zh: '系统拒绝创建沙箱所需的用户命名空间（{detail}）。请启用非特权用户命名空间（如在容器中，请修改容器设置），再重启 Skillwright。',
  },
  'sandbox-probe-failed': {
    en: 'A test command failed in the sandbox ({detail}). Fix that error, then restart Skillwright.',
    zh: '测试命令在沙箱中运行失败（{detail}）。请排除该错误，再重启 Skillwright。',
  },
  'sandbox-too-many-paths': {
    en: 'Not run: the sandbox would have to protect {pathCount} separate paths, and its limit is {limit}. Open a smaller workspace, or run the command unconfined.',
    zh: '未运行：沙箱需要保护 {pathCount} 个路径，超过上限 {limit}。请打开较小的工作区，或在沙箱外运行该命令。',
  },
  'sandbox-too-many-directories': {
    en: 'Not run: the sandbox searches at most {limit} directories for secret files. Open a smaller workspace, or run the command unconfined.',
    zh: '未运行：沙箱最多在 {limit} 个目录中查找机密文件。请打开较小的工作区，或在沙箱外运行该命令。',
  },
};

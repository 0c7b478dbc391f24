// Makes an app with no deployment.
import { authConfiguration, developer, report } from "./studio.js";

report(await developer().appsV2.createApp({ appName: "web", authConfiguration }));

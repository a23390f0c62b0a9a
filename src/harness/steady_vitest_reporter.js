// For vitest 5: writes the report that earlier versions did, beside this file.
import { writeFileSync } from 'node:fs';

function groupOf(test) {
    const tasks = test.benchmarks().flatMap(group => group.tasks).filter(task => !task.fromStore);

    return {
        fullName: `${test.module.relativeModuleId} > ${test.fullName}`,
        benchmarks: tasks.map(({ name, latency }) => (
            { name, median: latency.p50, unmarkedMedian: latency.unmarkedMedian })),
    };
}

export default class {
    onTestRunEnd(modules) {
        const files = modules.map(module => ({ groups: [...module.children.allTests()].map(groupOf) }));

        writeFileSync(new URL('report.json', import.meta.url), JSON.stringify({ files }));
    }
}

// Prints how many materials OGRE made of a folder's scripts, and the CPU seconds that took.
#include <Ogre.h>
#include <OgreDefaultHardwareBufferManager.h>

#include <cstdio>
#include <ctime>

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    Ogre::LogManager logs;
    logs.createLog("", true, false, true);
    auto* root = new Ogre::Root("", "", "");  // Never freed: tearing down is not what is timed.
    (void)root;
    new Ogre::DefaultTextureManager;  // Stands in for a render system's; it loads nothing.
    Ogre::MaterialManager::getSingleton().initialise();
    auto& groups = Ogre::ResourceGroupManager::getSingleton();

    std::clock_t start = std::clock();
    groups.addResourceLocation(argv[1], "FileSystem", "Timed");
    groups.initialiseResourceGroup("Timed");
    double seconds = double(std::clock() - start) / CLOCKS_PER_SEC;

    int made = 0;
    auto materials = Ogre::MaterialManager::getSingleton().getResourceIterator();
    while (materials.hasMoreElements()) made += materials.getNext()->getGroup() == "Timed";
    std::printf("%d %f\n", made, seconds);
}
